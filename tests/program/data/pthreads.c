#include <pthread.h>

static __thread volatile long counter;

static void* count(void* unused) {
  while (counter < 50000000) ++counter;  // the holdout
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, count, 0);
  pthread_join(thread, 0);
  return counter != 0;
}
