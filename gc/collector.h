// What a collector provides. The allocation paths, the pacer and the heap limit are shared.
#pragma once

#include <stwlab/detail/heap_access.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "gc/heap.h"
#include "gc/pacer.h"
#include "runtime/collector_support.h"

namespace stw::gc {

using detail::Run;

class Collector {
 public:
  explicit Collector(const HeapSettings& settings) : pacer_(settings) {}
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector() = default;

  // These two are called in a Region, and give an empty Run when there is no memory.
  // Zeroed objects of `pool`, a few KiB in all, for the P `p`.
  virtual Run take_run(int p, std::size_t pool) = 0;
  // One object of at least `bytes`, which prepare_large() is to clear.
  virtual Run take_large(int p, std::size_t bytes, bool scanned) = 0;

  // The next three are called by a goroutine outside any Region.
  virtual void prepare_large(Run object, std::size_t bytes, bool scanned) = 0;
  // The caller has allocated `bytes` more. Does whatever collecting is due.
  virtual void pace(std::uint64_t /*bytes*/) {
    if (pacer_.postpone()) collect(StopReason::kHeap);
  }
  // One attempt at a whole collection that begins after the call. It never parks.
  virtual rt::StopOutcome collect(StopReason reason) = 0;

  // For the requester of forced stops, which must be free again when its next request is due.
  // One attempt at one stop, which begins a collection unless one is under way.
  virtual rt::StopOutcome begin_forced() { return collect(StopReason::kForced); }
  // A short piece of whatever begin_forced() left to do. Returns false if nothing was left.
  virtual bool continue_forced() { return false; }

  // For a pointer that the write barrier caught. Called in a Region, while stw_marking is set.
  virtual void shade(int /*p*/, const void* /*pointer*/) {}
  virtual void run_thread(detail::FunctionRef<void()> life) { life(); }
  virtual bool frees_memory() const { return true; }

  // Any thread may call these.
  virtual std::uint64_t footprint_bytes() const = 0;
  virtual std::uint64_t exact_live_bytes() { return pacer_.live_bytes(); }

  Pacer& pacer() { return pacer_; }

 private:
  Pacer pacer_;
};

// The run's collector. Null before start_heap(), and never destroyed: frozen threads refer to it.
Collector* the_collector();

// Zeroes memory of any size without holding up a stop.
void clear_between_safepoints(char* begin, char* end);

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// A run is long enough to make the slow path rare, and short enough to clear in a Region.
constexpr std::size_t objects_per_run(std::size_t object_bytes) {
  return std::max<std::size_t>(8192 / object_bytes, 1);
}

// How many threads can usefully mark at once.
inline int marker_count(const HeapSettings& settings) {
  return std::min(settings.procs, settings.usable_cpus);
}

}  // namespace stw::gc
