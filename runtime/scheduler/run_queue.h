// A P's own runnable goroutines, in Go's order: the `next` slot first, then a FIFO ring.
// Only the owner adds. The owner and thieves both remove from the head, by compare-and-swap.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "runtime/scheduler/goroutine.h"

namespace stw::rt {

class RunQueue {
 public:
  static constexpr std::uint32_t kCapacity = 256;

  // Returns the goroutine that was there. Sequentially consistent: see idle.h.
  Goroutine* swap_next(Goroutine& g) { return next_.exchange(&g); }
  Goroutine* peek_next() const { return next_.load(std::memory_order_relaxed); }
  bool take_next(Goroutine* expected) { return next_.compare_exchange_strong(expected, nullptr); }

  // Returns false if the ring is full.
  bool push(Goroutine& g) {
    const std::uint32_t tail = tail_.load(std::memory_order_relaxed);
    // Acquire: pairs with a thief's swap of the head, so that it has read the slot that we reuse.
    if (tail - head_.load(std::memory_order_acquire) == kCapacity) return false;
    slot(tail).store(&g, std::memory_order_relaxed);
    tail_.store(tail + 1, std::memory_order_release);  // pairs with the load in take_half()
    return true;
  }

  // Makes the owner's last push sequentially consistent too.
  void publish() { tail_.fetch_add(0); }

  Goroutine* pop() {
    std::uint32_t head = head_.load(std::memory_order_acquire);
    while (head != tail_.load(std::memory_order_relaxed)) {
      Goroutine* g = slot(head).load(std::memory_order_relaxed);
      if (head_.compare_exchange_weak(head, head + 1)) return g;
    }
    return nullptr;
  }

  // Moves the older half of the ring, rounded up, to `taken`. Returns how many. For any thread.
  using Half = std::array<Goroutine*, kCapacity / 2>;
  std::uint32_t take_half(Half& taken);

  std::uint32_t ring_size() const {
    const std::uint32_t head = head_.load();
    return tail_.load() - head;
  }

  // `next` is read first: a goroutine that it loses to the ring has been replaced by then.
  bool empty() const { return next_.load() == nullptr && ring_size() == 0; }

 private:
  std::atomic<Goroutine*>& slot(std::uint32_t index) { return ring_[index % kCapacity]; }

  std::atomic<Goroutine*> next_;
  std::atomic<std::uint32_t> head_;
  std::atomic<std::uint32_t> tail_;
  std::array<std::atomic<Goroutine*>, kCapacity> ring_;
};

inline std::uint32_t RunQueue::take_half(Half& taken) {
  for (;;) {
    std::uint32_t head = head_.load(std::memory_order_acquire);
    const std::uint32_t size = tail_.load(std::memory_order_acquire) - head;
    if (size > kCapacity) continue;  // the head moved on between the two loads
    const std::uint32_t count = size - size / 2;
    for (std::uint32_t i = 0; i < count; ++i) {
      taken[i] = slot(head + i).load(std::memory_order_relaxed);
    }
    if (count == 0 || head_.compare_exchange_strong(head, head + count)) return count;
  }
}

}  // namespace stw::rt
