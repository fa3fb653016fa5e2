#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/goroutine_table.h"

namespace stw::rt {

// The FIFO that all Ps share, under the scheduler's lock. It is a ring where Go has a list, so that
// taking a batch does not miss the cache once for each goroutine with that lock held.
class GlobalQueue {
 public:
  void reserve() { ring_ = reserve_array<Goroutine*>(max_goroutines(), "the run queue"); }

  // These two may be read without the lock.
  std::size_t size() const { return size_.load(std::memory_order_relaxed); }
  bool empty() const { return size() == 0; }

  void push(Goroutine& g) {
    const std::size_t count = size();
    if (count == capacity_) [[unlikely]] {
      std::copy_n(ring_, head_, ring_ + capacity_);
      capacity_ *= 2;
    }
    ring_[(head_ + count) & (capacity_ - 1)] = &g;
    size_.store(count + 1, std::memory_order_relaxed);
  }

  Goroutine* pop() {
    if (empty()) return nullptr;
    size_.store(size() - 1, std::memory_order_relaxed);
    return ring_[std::exchange(head_, (head_ + 1) & (capacity_ - 1))];
  }

 private:
  Goroutine** ring_ = nullptr;
  std::size_t capacity_ = 64;  // the part of the reservation that is in use
  std::size_t head_ = 0;
  std::atomic<std::size_t> size_{0};
};

}  // namespace stw::rt
