// Conservative marking of MarkSweep's heap, by any number of Ps at once, with the world stopped or
// not. Most collectors need only MarkSweep's own steps; this is for marking on several threads.
#pragma once

#include <stwlab/runtime/collector_support.h>
#include <stwlab/runtime/memory.h>

#include <atomic>
#include <cstdint>
#include <limits>
#include <vector>

namespace stw::gc {

class Layout;
class WorkPool;
struct Packet;

// An amount of marking: the bytes scanned, plus 16 for each pointer followed.
using Effort = std::int64_t;
inline constexpr Effort kUnlimitedEffort = std::numeric_limits<Effort>::max();

// The functions that take `p` are for the thread that holds that P, in a Region or a stop.
class Marker {
 public:
  Marker(const Layout& layout, WorkPool& pool, int procs);

  // Leaves whatever these roots point to for drain() to mark. It reads no mark, so it is quick.
  void add_roots(int p, const void* begin, const void* end);

  // These three are for a program that goes on during marking, and may give up the same pointer any
  // number of times while nobody drains. The memory that they take is bounded by the heap's
  // objects. Only shade_roots() counts its words as roots.
  void shade(int p, const void* pointer);
  void shade_words(int p, const void* begin, const void* end);
  void shade_roots(int p, const void* begin, const void* end);

  enum class Until { kDone, kStopRequested };
  // Marks until `budget` is spent or no work can be had, which it may be only because other Ps hold
  // it all. Returns the effort spent. Outside a stop pass kStopRequested, which also returns within
  // about a microsecond of a stop's request.
  Effort drain(int p, Effort budget, Until until);

  // Whether all that has been added or shaded has been drained.
  bool done() const;
  // Both are for this cycle, or between cycles for the last.
  Effort effort() const { return effort_.load(std::memory_order_relaxed); }
  std::uint64_t marked_bytes() const { return marked_bytes_.load(std::memory_order_relaxed); }

 private:
  friend class MarkSweep;

  // `white` is the mark of the objects that this cycle has yet to reach.
  void begin(const rt::WorldStop&, std::uint8_t white);
  // The bytes of the roots that all Ps have passed in since the last call.
  std::uint64_t take_root_bytes(const rt::WorldStop&);

  void add_words(int p, const void* begin, const void* end);
  Effort drain_packet(int p, Packet& packet, Effort budget, Until until);

  struct alignas(rt::kCacheLineBytes) Counter {
    std::uint64_t count = 0;
  };

  const Layout& layout_;
  WorkPool& pool_;
  std::uint8_t white_ = 0;
  std::atomic<bool> behind_{false};  // work has piled up at some point in this cycle
  std::vector<Counter> root_bytes_;  // one for each P
  alignas(rt::kCacheLineBytes) std::atomic<Effort> effort_{0};
  std::atomic<std::uint64_t> marked_bytes_{0};
};

}  // namespace stw::gc
