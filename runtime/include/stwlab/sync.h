#pragma once

#include <atomic>
#include <cstdint>

namespace stw {
namespace detail {

// Parked goroutines, oldest first. Plain data, so that it can live in a heap object.
struct WaitList {
  std::atomic<std::uint32_t> lock{0};
  std::uint32_t permits = 0;
  void* head = nullptr;
  void* tail = nullptr;
};

}  // namespace detail

// Parks the goroutine, not the thread. As in Go, a newcomer may overtake the waiters until one of
// them has waited for a millisecond.
class Mutex {
 public:
  Mutex() = default;
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;

  void lock();
  bool try_lock();
  void unlock();

 private:
  void lock_contended();

  std::atomic<std::uint32_t> state_{0};
  detail::WaitList waiters_;
};

class WaitGroup {
 public:
  WaitGroup() = default;
  WaitGroup(const WaitGroup&) = delete;
  WaitGroup& operator=(const WaitGroup&) = delete;

  // Throws std::logic_error if the count falls below zero.
  void add(long count = 1);
  void done() { add(-1); }
  void wait();

 private:
  std::atomic<std::int64_t> state_{0};
  detail::WaitList waiters_;
};

}  // namespace stw
