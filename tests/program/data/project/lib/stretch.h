// One stretch with no check in it. It is short, so that some run undisturbed even on a busy
// machine.
__attribute__((noipa)) static void stretch(void) {
  for (volatile long i = 0; i < 1000000;) i = i + 1;  // the holdout
}

static void stretches(void) {
  for (int i = 0; i < 50; ++i) stretch();
}
