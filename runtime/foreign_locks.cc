// What instrumented code gets, through the linker's --wrap, in place of the locks of libc and
// libstdc++. Those belong to a thread and block a thread. So a goroutine that holds one keeps its
// thread and its time slice; it can still be stopped in place.
#include "runtime/foreign_locks.h"

#include <pthread.h>
#include <sched.h>

#include <cstdio>

#include "runtime/machine.h"

namespace stw::rt {
namespace {

void count_lock(bool taken) {
  const Region region;
  const Machine* m = current_machine();
  if (m == nullptr || m->goroutine == nullptr) return;
  std::uint32_t& held = m->goroutine->foreign_locks;
  if (taken) {
    ++held;
  } else if (held != 0 && --held == 0 && m->processor != nullptr && m->processor->slice_is_over()) {
    store_guard(kStackPreempt);
  }
}

template <class Lock, class... Args>
int acquire(int (*lock)(Lock*, Args...), Lock* object, std::type_identity_t<Args>... args) {
  count_lock(true);
  const int error = lock(object, args...);
  if (error != 0 && error != EOWNERDEAD) count_lock(false);
  return error;
}

template <class Lock>
int release(int (*unlock)(Lock*), Lock* object) {
  const int error = unlock(object);
  if (error == 0) count_lock(false);
  return error;
}

// Whoever is initialising may be a goroutine that needs this P.
void let_initialiser_run() {
  const OnceState once;
  if (holds_processor()) {
    yield();
  } else {
    sched_yield();
  }
}

#ifdef __SANITIZE_THREAD__
constexpr pthread_once_t kOnceInProgress = 1 << 16;  // ThreadSanitizer has its own pthread_once
#else
constexpr pthread_once_t kOnceInProgress = 1;  // glibc's __PTHREAD_ONCE_INPROGRESS
#endif

// The Itanium ABI fixes only the first byte of a guard; the second is libstdc++'s "in progress".
constexpr std::uint32_t kInitialised = 1;
constexpr std::uint32_t kInProgress = 1 << 8;

}  // namespace
}  // namespace stw::rt

using stw::rt::acquire;
using stw::rt::release;

extern "C" {

int __wrap_pthread_mutex_lock(pthread_mutex_t* m) { return acquire(pthread_mutex_lock, m); }
int __wrap_pthread_mutex_trylock(pthread_mutex_t* m) { return acquire(pthread_mutex_trylock, m); }
int __wrap_pthread_mutex_timedlock(pthread_mutex_t* m, const timespec* until) {
  return acquire(pthread_mutex_timedlock, m, until);
}
int __wrap_pthread_mutex_clocklock(pthread_mutex_t* m, clockid_t clock, const timespec* until) {
  return acquire(pthread_mutex_clocklock, m, clock, until);
}
int __wrap_pthread_mutex_unlock(pthread_mutex_t* m) { return release(pthread_mutex_unlock, m); }

#define STW_WRAP_RWLOCK(mode)                                                         \
  int __wrap_pthread_rwlock_##mode(pthread_rwlock_t* l) {                             \
    return acquire(pthread_rwlock_##mode, l);                                         \
  }                                                                                   \
  int __wrap_pthread_rwlock_try##mode(pthread_rwlock_t* l) {                          \
    return acquire(pthread_rwlock_try##mode, l);                                      \
  }                                                                                   \
  int __wrap_pthread_rwlock_timed##mode(pthread_rwlock_t* l, const timespec* until) { \
    return acquire(pthread_rwlock_timed##mode, l, until);                             \
  }                                                                                   \
  int __wrap_pthread_rwlock_clock##mode(pthread_rwlock_t* l, clockid_t clock,         \
                                        const timespec* until) {                      \
    return acquire(pthread_rwlock_clock##mode, l, clock, until);                      \
  }
STW_WRAP_RWLOCK(rdlock)
STW_WRAP_RWLOCK(wrlock)
int __wrap_pthread_rwlock_unlock(pthread_rwlock_t* l) { return release(pthread_rwlock_unlock, l); }

void __wrap_flockfile(std::FILE* file) {
  stw::rt::count_lock(true);
  flockfile(file);
}
int __wrap_ftrylockfile(std::FILE* file) { return acquire(ftrylockfile, file); }
void __wrap_funlockfile(std::FILE* file) {
  funlockfile(file);
  stw::rt::count_lock(false);
}

int __wrap_pthread_once(pthread_once_t* control, void (*initialise)()) {
  while ((std::atomic_ref(*control).load() & stw::rt::kOnceInProgress) != 0)
    stw::rt::let_initialiser_run();
  struct Held {
    Held() { stw::rt::count_lock(true); }
    ~Held() { stw::rt::count_lock(false); }
  } const held;
  return pthread_once(control, initialise);
}

int __wrap___cxa_guard_acquire(std::atomic<std::uint32_t>* guard) {
  for (;; stw::rt::let_initialiser_run()) {
    std::uint32_t state = 0;
    if (guard->compare_exchange_strong(state, stw::rt::kInProgress)) return 1;
    if ((state & stw::rt::kInitialised) != 0) return 0;
  }
}
void __wrap___cxa_guard_release(std::atomic<std::uint32_t>* guard) {
  guard->store(stw::rt::kInitialised);
}
void __wrap___cxa_guard_abort(std::atomic<std::uint32_t>* guard) { guard->store(0); }
}
