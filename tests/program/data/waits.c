// Each thread waits for ever, in a way of its own.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static int silent[2];

static void* wait_in(void* way) {
  char byte;
  switch ((long)way) {
    case 0: sleep(1000); break;
    case 1: pthread_mutex_lock(&held); break;
    case 2: pthread_barrier_wait(&barrier); break;
    case 3: return (void*)read(silent[0], &byte, 1);
    case 4: fgetc(fdopen(silent[0], "r")); break;
    default:
      pthread_mutex_lock(&guard);
      for (;;) pthread_cond_wait(&never, &guard);
  }
  return way;
}

int main(void) {
  pthread_t thread;
  if (pipe(silent) != 0) return 1;
  pthread_mutex_lock(&held);
  pthread_barrier_init(&barrier, 0, 2);
  for (long way = 0; way < 6; ++way) pthread_create(&thread, 0, wait_in, (void*)way);
  pthread_join(thread, 0);
  return 1;
}
