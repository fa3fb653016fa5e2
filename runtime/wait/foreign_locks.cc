// What the whole process gets in place of libc's locks: each is counted while a goroutine holds it.
#include "runtime/wait/foreign_locks.h"

#include <pthread.h>
#include <threads.h>

#include <cstdio>

#include "runtime/base/stand_in.h"
#include "runtime/mutator/code_map.h"
#include "runtime/wait/polled_wait.h"

namespace stw::rt {
namespace {

static_assert(thrd_success == 0, "C11's locks and POSIX's share the code below");

int count_if_taken(int error) {
  if (error == 0 || error == EOWNERDEAD) note_foreign_lock();
  return error;
}

// Always inlined, so that the return address is that of the stand-in.
[[gnu::always_inline]] inline int count_if_released(int error) {
  if (error == 0 && note_foreign_unlock()) [[unlikely]]
    answer_at_unlock(__builtin_return_address(0));
  return error;
}

// The goroutines are frozen for good, so their locks guard nothing any more.
bool is_held_by_frozen_goroutine(const pthread_mutex_t& mutex) {
  if (!run_is_over()) return false;
  const pid_t owner = __atomic_load_n(&mutex.__data.__owner, __ATOMIC_RELAXED);
  return owner != 0 && machine_of_thread(owner) != nullptr;
}

bool spin_lock_is_taken(std::uint32_t word) {
  pthread_spinlock_t unlocked;
  pthread_spin_init(&unlocked, PTHREAD_PROCESS_PRIVATE);
  return word != static_cast<std::uint32_t>(unlocked);
}

// libc's own loop would spin for ever if the owner needed this P.
[[gnu::noinline]] void await_spin_lock(const pthread_spinlock_t* lock, const void* caller) {
  constexpr int kSpins = 100;
  const auto* word =
      const_cast<const std::uint32_t*>(reinterpret_cast<const volatile std::uint32_t*>(lock));
  for (int spin = 0; spin < kSpins; ++spin) {
    if (!spin_lock_is_taken(__atomic_load_n(word, __ATOMIC_RELAXED))) return;
    cpu_relax();
  }
  // A library does not expect to change threads in mid-call.
  std::optional<UnderForeignLock> keep_thread;
  if (kind_of(reinterpret_cast<std::uintptr_t>(caller)) != CodeKind::kChecked) {
    keep_thread.emplace();
  }
  wait_while(word, spin_lock_is_taken);
}

}  // namespace
}  // namespace stw::rt

using stw::rt::count_if_released;
using stw::rt::count_if_taken;

#define STW_LOCK(name, Pointer) \
  STW_STAND_IN(name, Pointer lock) { return count_if_taken(libc_##name.get()(lock)); }
#define STW_TIMED_LOCK(name, Pointer)                       \
  STW_STAND_IN(name, Pointer lock, const timespec* until) { \
    return count_if_taken(libc_##name.get()(lock, until));  \
  }
#define STW_CLOCK_LOCK(name, Pointer)                                        \
  STW_STAND_IN(name, Pointer lock, clockid_t clock, const timespec* until) { \
    return count_if_taken(libc_##name.get()(lock, clock, until));            \
  }
#define STW_UNLOCK(name, Pointer) \
  STW_STAND_IN(name, Pointer lock) { return count_if_released(libc_##name.get()(lock)); }

STW_STAND_IN(pthread_mutex_lock, pthread_mutex_t* lock) {
  if (stw::rt::current_machine() == nullptr && stw::rt::is_held_by_frozen_goroutine(*lock))
    return 0;
  return count_if_taken(libc_pthread_mutex_lock.get()(lock));
}
STW_LOCK(pthread_mutex_trylock, pthread_mutex_t*)
STW_TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_t*)
STW_CLOCK_LOCK(pthread_mutex_clocklock, pthread_mutex_t*)
STW_UNLOCK(pthread_mutex_unlock, pthread_mutex_t*)

STW_LOCK(pthread_rwlock_rdlock, pthread_rwlock_t*)
STW_LOCK(pthread_rwlock_tryrdlock, pthread_rwlock_t*)
STW_TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_t*)
STW_CLOCK_LOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t*)
STW_LOCK(pthread_rwlock_wrlock, pthread_rwlock_t*)
STW_LOCK(pthread_rwlock_trywrlock, pthread_rwlock_t*)
STW_TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_t*)
STW_CLOCK_LOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t*)
STW_UNLOCK(pthread_rwlock_unlock, pthread_rwlock_t*)

STW_LOCK(mtx_lock, mtx_t*)
STW_LOCK(mtx_trylock, mtx_t*)
STW_TIMED_LOCK(mtx_timedlock, mtx_t*)
STW_UNLOCK(mtx_unlock, mtx_t*)

STW_LOCK(pthread_spin_trylock, pthread_spinlock_t*)
STW_UNLOCK(pthread_spin_unlock, pthread_spinlock_t*)
STW_STAND_IN(pthread_spin_lock, pthread_spinlock_t* lock) {
  if (stw::rt::current_goroutine() == nullptr) return libc_pthread_spin_lock.get()(lock);
  while (libc_pthread_spin_trylock.get()(lock) != 0) {
    stw::rt::await_spin_lock(lock, __builtin_return_address(0));
  }
  return count_if_taken(0);
}

// flockfile and funlockfile return nothing, and their callers ignore what these return.
STW_STAND_IN(flockfile, std::FILE* file) {
  libc_flockfile.get()(file);
  return count_if_taken(0);
}
STW_LOCK(ftrylockfile, std::FILE*)
STW_STAND_IN(funlockfile, std::FILE* file) {
  libc_funlockfile.get()(file);
  return count_if_released(0);
}

// The plug-in puts a call to this in each function that depends on its thread.
extern "C" void stw_tie_to_thread() noexcept {
  if (stw::rt::Goroutine* g = stw::rt::current_goroutine()) g->tied = true;
}
