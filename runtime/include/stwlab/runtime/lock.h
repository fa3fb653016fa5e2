// Waiting by spinning, for what another thread will finish soon.
#pragma once

#include <atomic>
#include <cstdint>

namespace stw::rt {

inline void cpu_relax() { __builtin_ia32_pause(); }

// One wait for another thread: spins at first, then gives up the CPU in case that thread needs it.
class Backoff {
 public:
  void wait();
  // For a thread that a stop or a pause would wait for: it never sleeps.
  void wait_awake();

 private:
  unsigned rounds_ = 0;
};

void lock_contended(std::atomic<std::uint32_t>& word);

inline void lock_word(std::atomic<std::uint32_t>& word) {
  if (word.exchange(1, std::memory_order_acquire) != 0) [[unlikely]]
    lock_contended(word);
}

inline void unlock_word(std::atomic<std::uint32_t>& word) {
  word.store(0, std::memory_order_release);
}

// For short critical sections inside a Region. A waiter spins, and then gives up its CPU, so an
// unlock is one plain store. It has no owner: it may be released after a switch of goroutines.
class SpinLock {
 public:
  void lock() { lock_word(word_); }
  void unlock() { unlock_word(word_); }

 private:
  std::atomic<std::uint32_t> word_{0};
};

}  // namespace stw::rt
