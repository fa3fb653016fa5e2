#pragma once

#include <stwlab/runtime/clock.h>
#include <stwlab/runtime/lock.h>

#include <atomic>
#include <chrono>

#include "runtime/base/ending.h"

namespace stw::rt {

// Keeps threads that no stop holds from changing roots while a collector scans them. It is held
// only in a Region, and released by hand in the child of a fork.
class ScanLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait_and_lock();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  // A scan that fails the run never returns, and the program must still be able to free memory.
  static constexpr Duration kPatienceAfterFailure = std::chrono::seconds(1);

  [[gnu::noinline]] void wait_and_lock() {
    const Time begin = now();
    for (Backoff backoff; held_.exchange(true, std::memory_order_acquire); backoff.wait()) {
      const bool failed = ending() != nullptr && ending()->outcome == Outcome::kFailed;
      if (failed && now() - begin > kPatienceAfterFailure) return;
    }
  }

  std::atomic<bool> held_{false};
};

}  // namespace stw::rt
