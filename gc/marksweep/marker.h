// Conservative marking, by any number of Ps at once, with the world stopped or running.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "gc/marksweep/layout.h"
#include "gc/marksweep/tracer.h"
#include "gc/marksweep/work_pool.h"

namespace stw::gc {

// Those that take `p` are for its holder, in a Region or a stop.
class Marker {
 public:
  Marker(const Layout& layout, int procs);

  void begin(const rt::WorldStop&, Mark white);

  // Has whatever these words point to marked. It reads no mark, so it is quick.
  void add_roots(int p, const void* begin, const void* end);
  // These two are for pointers that the running program gives up, any number of times each and
  // perhaps with no marker running. The memory that they take is bounded by the heap's objects.
  void shade(int p, const void* pointer);
  void shade_words(int p, const void* begin, const void* end);

  enum class Until { kDone, kStopRequested };
  // Marks until `budget` is spent or no work can be had. Returns the effort spent.
  Effort drain(int p, Effort budget, Until until);

  // The bytes that `p` has passed to add_roots() and shade_words(), in all cycles.
  std::uint64_t root_bytes(int p) const { return root_bytes_[p].count; }

  bool done() const { return pool_.unfinished() == 0; }
  Effort effort() const { return effort_.load(std::memory_order_relaxed); }
  std::uint64_t marked_bytes() const { return marked_bytes_.load(std::memory_order_relaxed); }

 private:
  Effort drain_packet(int p, Packet& packet, Effort budget, Until until);

  const Layout& layout_;
  Mark white_ = kFreeMark;
  std::atomic<bool> behind_{false};  // work has piled up at some point in this cycle
  struct alignas(rt::kCacheLineBytes) Counter {
    std::uint64_t count = 0;
  };
  std::vector<Counter> root_bytes_;  // one for each P
  WorkPool pool_;
  alignas(rt::kCacheLineBytes) std::atomic<Effort> effort_{0};
  std::atomic<std::uint64_t> marked_bytes_{0};
};

}  // namespace stw::gc
