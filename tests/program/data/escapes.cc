// Leaves a wait in the way that its argument names, and then runs. With `inside`, it jumps only
// within a handler, which then waits for ever.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include <string>

#include "project/lib/stretch.h"

static std::string way;
static sigjmp_buf landing;
static ucontext_t context;

static void escape(int) {
  if (way == "longjmp") siglongjmp(landing, 1);
  if (way == "setcontext") setcontext(&context);
  if (way == "throw") throw 1;
  if (sigsetjmp(landing, 1) == 0) siglongjmp(landing, 1);
  // Unlike pause(), this is no wait of its own.
  for (;;) asm volatile("movl $34, %%eax; syscall" ::: "rax", "rcx", "r11");
}

// The signal is pending, so it lands inside the wait.
static void wait_for_signal() {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR1);
  sigprocmask(SIG_BLOCK, &mask, nullptr);
  raise(SIGUSR1);
  sigemptyset(&mask);
  sigsuspend(&mask);
}

static void* await_cancellation(void*) {
  const struct CleanUp {
    ~CleanUp() { stretches(); }
  } clean_up;
  pthread_cancel(pthread_self());
  for (;;) pause();
}

int main(int, char** words) {
  way = words[1];
  if (way == "cancel") {
    pthread_t thread;
    pthread_create(&thread, nullptr, await_cancellation, nullptr);
    return pthread_join(thread, nullptr);
  }
  signal(SIGUSR1, escape);
  static volatile bool has_waited;
  sigsetjmp(landing, 1);
  getcontext(&context);
  try {
    if (!has_waited) {
      has_waited = true;
      wait_for_signal();
    }
  } catch (int) {
    way = "caught";
  }
  stretches();
  return way == "throw" ? 1 : 0;
}
