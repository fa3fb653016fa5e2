// Function-local statics and std::call_once, for checked code. Whoever is initialising may be a
// goroutine that needs the waiter's P.
#include <pthread.h>

#include "runtime/wait/foreign_locks.h"
#include "runtime/wait/polled_wait.h"

namespace {

#ifdef __SANITIZE_THREAD__
constexpr std::uint32_t kOnceInProgress = 1 << 16;  // ThreadSanitizer has its own pthread_once
#else
constexpr std::uint32_t kOnceInProgress = 1;  // glibc's __PTHREAD_ONCE_INPROGRESS
#endif

// The Itanium ABI fixes only the first byte of a guard; the second is libstdc++'s "in progress".
constexpr std::uint32_t kInitialised = 1;
constexpr std::uint32_t kInProgress = 1 << 8;

}  // namespace

extern "C" {

int __wrap_pthread_once(pthread_once_t* control, void (*initialise)()) {
  stw::rt::wait_while(reinterpret_cast<const std::uint32_t*>(control),
                      [](std::uint32_t state) { return (state & kOnceInProgress) != 0; });
  stw::rt::UnderForeignLock held;
  held.returns_to(__builtin_return_address(0));
  return pthread_once(control, initialise);
}

int __wrap___cxa_guard_acquire(std::uint32_t* guard) {
  for (;;) {
    std::uint32_t state = 0;
    if (std::atomic_ref(*guard).compare_exchange_strong(state, kInProgress)) return 1;
    if ((state & kInitialised) != 0) return 0;
    stw::rt::wait_while(guard, [](std::uint32_t now) { return (now & kInProgress) != 0; });
  }
}
void __wrap___cxa_guard_release(std::atomic<std::uint32_t>* guard) { guard->store(kInitialised); }
void __wrap___cxa_guard_abort(std::atomic<std::uint32_t>* guard) { guard->store(0); }
}
