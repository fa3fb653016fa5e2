/* A million short calls a second, or thereabouts, with a microsecond of arithmetic between two.
   Prints the seconds that they took.

     calls lock|write|threaded-write|stdio|none */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void* nothing(void* argument) { return argument; }

static void* sleep_for_ever(void* argument) {
  pause();
  return argument;
}

int main(int count, char** words) {
  if (count != 2) return 2;
  const int locks = strcmp(words[1], "lock") == 0;
  const int is_threaded = strcmp(words[1], "threaded-write") == 0;
  const int writes = is_threaded || strcmp(words[1], "write") == 0;
  const int prints = strcmp(words[1], "stdio") == 0;
  const int descriptor = open("/dev/null", O_WRONLY);
  FILE* const file = fdopen(descriptor, "w");
  /* Until a process has had a second thread, glibc's locks skip their atomic instructions. */
  pthread_t thread;
  pthread_create(&thread, NULL, nothing, NULL);
  pthread_join(thread, NULL);
  /* While a second thread lives, Linux counts the references to a file around each call on it. */
  if (is_threaded) pthread_create(&thread, NULL, sleep_for_ever, NULL);

  unsigned long state = (unsigned long)count;
  const double start = seconds();
  for (int call = 0; call < 500000; ++call) {
    for (int step = 0; step < 900; ++step) state = state * state + 1;
    if (locks) pthread_mutex_lock(&mutex);
    if (locks) pthread_mutex_unlock(&mutex);
    if (writes && write(descriptor, &state, sizeof state) < 0) return 1;
    if (prints) fprintf(file, "%lu\n", state);
    __asm__ volatile("" : "+r"(state));
  }
  printf("%f\n", seconds() - start);
  return 0;
}
