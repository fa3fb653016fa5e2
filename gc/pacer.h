// Counts the heap's bytes, and says when a collection is due.
#pragma once

#include <stwlab/runtime/collector_support.h>
#include <stwlab/runtime/memory.h>

#include <atomic>
#include <cstdint>

#include "gc/heap.h"

namespace stw::gc {

// The counts are relaxed atomics: they publish nothing, and are exact while the world is stopped.
class Pacer {
 public:
  explicit Pacer(const HeapSettings& settings);

  // Makes collections start early, with this share of the room between live and goal still free.
  void set_runway(double share);

  void add_allocated(std::int64_t bytes) { allocated_.fetch_add(bytes, kRelaxed); }
  bool has_room_for(std::uint64_t bytes) const { return heap_bytes() + bytes <= limit_; }

  bool due() const { return heap_bytes() >= trigger_.load(kRelaxed); }
  // Puts the next attempt off until the heap has grown further. Returns whether one was due, which
  // of several callers only one is told.
  bool postpone();
  void make_due() { trigger_.store(0, kRelaxed); }

  // Both take back every P's runs, and fill in the stop's record. What is allocated between the
  // two survives the cycle, but does not count as live. Scanning the roots is work as well, so
  // `root_bytes` puts the next collection off as much as that many live bytes would.
  void begin_cycle(const rt::WorldStop& stop);
  void end_cycle(const rt::WorldStop& stop, std::uint64_t live_bytes, std::uint64_t root_bytes);
  // For any other stop of the cycle.
  void describe(const rt::WorldStop& stop) const;

  std::uint32_t cycles() const { return cycles_.load(kRelaxed); }
  std::uint64_t allocated_bytes() const { return allocated_.load(kRelaxed); }
  std::uint64_t heap_bytes() const {
    // Acquire: pairs with end_cycle(), so that the allocations that were freed are counted too.
    const std::uint64_t freed = freed_.load(std::memory_order_acquire);
    return allocated_bytes() - freed;
  }
  std::uint64_t live_bytes() const { return live_.load(kRelaxed); }
  std::uint64_t goal_bytes() const { return goal_.load(kRelaxed); }
  std::uint64_t limit_bytes() const { return limit_; }

 private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  void take_back_runs(const rt::WorldStop& stop);
  void set_goal();

  const int procs_;
  const std::uint64_t limit_;
  const double growth_;
  double runway_ = 0;
  std::uint64_t root_bytes_ = 0;
  std::uint64_t allocated_before_cycle_ = 0;
  std::atomic<std::uint32_t> cycles_{0};
  std::atomic<std::uint64_t> freed_{0};
  std::atomic<std::uint64_t> live_{0};
  std::atomic<std::uint64_t> goal_{0};
  std::atomic<std::uint64_t> trigger_{0};
  alignas(rt::kCacheLineBytes) std::atomic<std::uint64_t> allocated_{0};
};

}  // namespace stw::gc
