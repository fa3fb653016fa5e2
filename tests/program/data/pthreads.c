#include <pthread.h>

#include "project/lib/stretch.h"

static __thread int is_worker;

static void* work(void* unused) {
  is_worker = 1;
  stretches();
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  pthread_join(thread, 0);
  return is_worker;
}
