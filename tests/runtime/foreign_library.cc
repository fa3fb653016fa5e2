#include "tests/runtime/foreign_library.h"

#include <pthread.h>

#include <mutex>

namespace foreign {
namespace {

std::mutex mutex;
pthread_spinlock_t spin_lock;

[[gnu::constructor]] void start() { pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE); }

}  // namespace

void call_under_mutex(void (*callback)()) {
  const std::lock_guard hold(mutex);
  callback();
}

void call_under_spin_lock(void (*callback)()) {
  pthread_spin_lock(&spin_lock);
  callback();
  pthread_spin_unlock(&spin_lock);
}

void install_handler(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

}  // namespace foreign
