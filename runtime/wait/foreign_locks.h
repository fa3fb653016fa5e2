// The locks of libc and libstdc++ belong to a thread and block a thread. So a goroutine that holds
// one keeps its thread and its time slice; it can still be stopped in place.
#pragma once

#include "runtime/scheduler/machine.h"
#include "runtime/scheduler/preempt.h"

namespace stw::rt {

// These need no Region: no signal ends a time slice in the library's own code.
inline void note_foreign_lock() {
  if (Goroutine* g = current_goroutine()) ++g->foreign_locks;
}

// Returns whether it was the goroutine's last, and something was waiting for that.
inline bool note_foreign_unlock() {
  const Machine* m = current_machine();
  if (m == nullptr || m->goroutine == nullptr) return false;
  std::uint32_t& held = m->goroutine->foreign_locks;
  if (held == 0) return false;
  --held;
  if (held != 0 || m->processor == nullptr) return false;
  return m->processor->slice_is_over() || detail::stop_requested();
}

// For the extent of a call that libc makes under a lock of its own.
class UnderForeignLock {
 public:
  UnderForeignLock() { note_foreign_lock(); }
  ~UnderForeignLock() {
    if (note_foreign_unlock()) answer_at_unlock(caller_);
  }
  UnderForeignLock(const UnderForeignLock&) = delete;
  UnderForeignLock& operator=(const UnderForeignLock&) = delete;

  // Says who gets control at the end of the scope. If nobody does, the next check answers.
  void returns_to(const void* caller) { caller_ = caller; }

 private:
  const void* caller_ = nullptr;
};

}  // namespace stw::rt
