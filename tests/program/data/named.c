// Three threads in turn, of which one is C11's and one has a name.
#define _GNU_SOURCE
#include <pthread.h>
#include <threads.h>

#include "project/lib/stretch.h"

static int standard(void* unused) {
  (void)unused;
  stretches();
  return 7;
}

static void* nameless(void* unused) {
  stretches();
  return unused;
}

// The name that its child inherits is not the child's own.
static void* renamed(void* unused) {
  pthread_t child;
  pthread_setname_np(pthread_self(), "my name");
  stretches();
  pthread_create(&child, 0, nameless, 0);
  pthread_join(child, 0);
  return unused;
}

int main(void) {
  thrd_t first;
  pthread_t second;
  int result = 0;
  thrd_create(&first, standard, 0);
  thrd_join(first, &result);
  pthread_create(&second, 0, renamed, 0);
  pthread_join(second, 0);
  return result - 7;
}
