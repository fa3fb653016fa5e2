void work(void) {
  for (volatile long i = 0; i < 30000000;) ++i;  // the holdout
}
