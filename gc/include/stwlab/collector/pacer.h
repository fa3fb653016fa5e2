// Counts the heap's bytes, and says when a collection is due.
#pragma once

#include <stwlab/runtime/collector_support.h>
#include <stwlab/runtime/memory.h>

#include <atomic>
#include <cstdint>

#include <stwlab/collector/heap_settings.h>

namespace stw::gc {

// The counts are relaxed atomics: they publish nothing, and are exact while the world is stopped.
class Pacer {
 public:
  explicit Pacer(const HeapSettings& settings);

  // For a collector that marks while the program allocates, from its constructor. Collections are
  // then due early, with this share of the room between the live bytes and the goal still free.
  void set_runway(double share);

  // These two are for the shared allocation paths, so a collector does not call them.
  void add_allocated(std::int64_t bytes) { allocated_.fetch_add(bytes, kRelaxed); }
  bool has_room_for(std::uint64_t bytes) const { return heap_bytes() + bytes <= limit_; }

  // Whether the heap has grown enough for a collection.
  bool due() const { return heap_bytes() >= trigger_.load(kRelaxed); }
  // If a collection is due, puts it off until the heap has grown by a quarter, and returns true. Of
  // several callers at once, only one does.
  bool postpone();
  // Keeps due() true until the next postpone() or end_cycle().
  void make_due() { trigger_.store(0, kRelaxed); }

  // A collector calls each once in a cycle, unless MarkSweep does so for it. Both take back every
  // P's batches, and put the cycle's number and sizes in the stop's record. What is allocated
  // between the two must survive the cycle, and is no part of `live_bytes`. Scanning the roots is
  // work as well, so `root_bytes` puts the next collection off as that many live bytes would.
  void begin_cycle(const rt::WorldStop& stop);
  void end_cycle(const rt::WorldStop& stop, std::uint64_t live_bytes, std::uint64_t root_bytes);
  // Fills in the record of a stop that comes between those two.
  void describe(const rt::WorldStop& stop) const;

  // Any thread may call these, which are as in gc::Statistics. cycles() counts those that ended.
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
  // A bound for the size of tables. The heap can pass its limit for a while, so it is generous.
  std::size_t most_objects() const;

 private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  void take_back_batches(const rt::WorldStop& stop);
  void set_goal();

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
