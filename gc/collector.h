// What a collector provides. The allocation paths, the pacer and the heap limit are shared.
#pragma once

#include <stwlab/detail/heap_access.h>
#include <stwlab/runtime/collector_support.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "gc/heap.h"
#include "gc/pacer.h"

namespace stw::gc {

using detail::Run;

// What Collector::object_at() finds.
struct Object {
  char* begin = nullptr;  // null if there is none
  std::size_t bytes = 0;
  std::size_t scanned_bytes = 0;
  bool marked = false;  // has a meaning only at the end of marking
};

class Collector {
 public:
  explicit Collector(const HeapSettings& settings) : pacer_(settings) {}
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector() = default;

  // These two are called in a Region, and give an empty Run when there is no memory.
  // Zeroed objects of `pool`, a few KiB in all, for the P `p`.
  virtual Run take_run(int p, std::size_t pool) = 0;
  // One object of `bytes` rounded up to a granule, which prepare_large() is to clear.
  virtual Run take_large(int p, std::size_t bytes, bool scanned) = 0;

  // The next four are called by a goroutine outside any Region.
  virtual void prepare_large(Run object, std::size_t bytes, bool scanned) = 0;
  // The caller has allocated `bytes` more. Does whatever collecting is due.
  virtual void pace(std::uint64_t bytes);
  // Called after pace(), to give back to the OS what the allocation has made superfluous.
  virtual void trim() {}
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
  virtual bool needs_write_barrier() const { return false; }
  virtual bool frees_memory() const { return true; }

  // Any thread may call these.
  virtual std::uint64_t footprint_bytes() const = 0;
  virtual std::uint64_t exact_live_bytes() { return pacer_.live_bytes(); }

  // These two take any address and no lock, so they suit a signal handler.
  virtual Object object_at(const void* /*address*/) const { return {}; }
  // Whether it is known to lie in heap memory that no object occupies now.
  virtual bool is_freed(const void* /*address*/) const { return false; }

  Pacer& pacer() { return pacer_; }

 private:
  Pacer pacer_;
  std::atomic<bool> collection_claimed_{false};
};

// The run's collector. Null before start_heap(), and never destroyed: frozen threads refer to it.
Collector* the_collector();

// Zeroes memory of any size without holding up a stop.
void clear_between_safepoints(char* begin, char* end);

inline std::size_t bytes_between(const void* begin, const void* end) {
  return static_cast<const char*>(end) - static_cast<const char*>(begin);
}

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

// A run is long enough to make the slow path rare, and short enough to clear in a Region.
constexpr std::size_t objects_per_run(std::size_t object_bytes) {
  return std::max<std::size_t>(8192 / object_bytes, 1);
}

// The heap can pass its limit for a while, so this has room to spare.
inline std::size_t most_objects(const Pacer& pacer) {
  return (2 * pacer.limit_bytes() + (std::size_t{64} << 20)) / detail::kGranuleBytes;
}

// How many threads can usefully mark at once.
inline int marker_count(const HeapSettings& settings) {
  return std::min(settings.procs, settings.usable_cpus);
}

}  // namespace stw::gc
