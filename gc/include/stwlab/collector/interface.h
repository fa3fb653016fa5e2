// What a collector provides. The inline allocation path, the pacer and the heap limit are shared.
//
// Terms:
//   pool    the objects of one size class that are all scanned, or all free of pointers
//   batch   adjacent free objects of one pool, from which one P allocates without a call
//   cycle   one collection, from the start of its marking to the end. It has one stop or several.
//
// Each hook says where it is called, which is one of these:
//   in a Region      The caller keeps its P, and every stop waits for it. Be brief, and do not call
//                    malloc or stdio, throw, or take a lock that is ever held outside a Region. The
//                    same rules hold for the work that you pass to rt::stop_the_world().
//   by a goroutine   Outside any Region. It may stop the world, and calls rt::safepoint() in any
//                    long loop. Stops, and a change of P, can come at each safepoint; if the file
//                    is compiled with the plug-in, they can come anywhere outside a Region.
// Several Ps can be in any hook at once, unless its contract says otherwise. No hook throws.
#pragma once

#include <stwlab/collector/heap_settings.h>
#include <stwlab/collector/pacer.h>
#include <stwlab/detail/heap_access.h>
#include <stwlab/runtime/collector_support.h>
#include <stwlab/runtime/cpu_meter.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

namespace stw::gc {

using detail::Batch;
using detail::is_scanned;
using detail::kGranuleBytes;
using detail::kPools;
using detail::object_bytes_of;

// What Collector::object_at() finds.
struct Object {
  char* begin = nullptr;  // null if there is none
  std::size_t bytes = 0;
  std::size_t scanned_bytes = 0;  // from `begin`: the part that may hold pointers
  bool marked = false;            // has a meaning only at the end of marking
};

class Collector {
 public:
  // The chosen collector is constructed once, on the thread that calls stw::run, before the runtime
  // starts. So its constructor may use malloc, and may throw to refuse the settings. It is never
  // destroyed, since the threads of a finished run stay frozen inside it.
  explicit Collector(const HeapSettings& settings);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  virtual ~Collector();

  // What checked code gets from the global operator new is a root, and a collector's own pointers
  // to the heap must keep nothing alive.
  static void* operator new(std::size_t bytes, std::align_val_t alignment);
  static void operator delete(void* collector, std::align_val_t alignment);

  // ---- Allocation ----

  // In a Region, on the P `p`. Returns one or more zeroed objects of object_bytes_of(pool) each,
  // aligned to a granule; objects_per_batch() is a good number. They are the P's until the pacer
  // next begins or ends a cycle. Those that it has not used by then are garbage. An empty batch
  // means that there is no memory: the caller collects and tries again.
  virtual Batch take_batch(int p, std::size_t pool) = 0;

  // In a Region, on the P `p`, for an object that is too large for any pool. Returns its bounds,
  // with `bytes` rounded up to a granule, or an empty batch. It need not be zeroed yet.
  virtual Batch take_large(int p, std::size_t bytes, bool scanned) = 0;

  // By a goroutine, to zero what take_large() gave it: see clear_between_safepoints(). Whole cycles
  // may come between the two calls, and during this one. The caller's stack keeps the object alive.
  virtual void prepare_large(Batch object, std::size_t bytes, bool scanned) = 0;

  // ---- Collecting ----

  // By a goroutine: one attempt at a whole cycle that begins after the call. It never parks. Pass
  // `reason` to each stop, and tell the pacer of the cycle's beginning and end. Returns
  //   kDone       once that cycle has ended;
  //   kTimedOut   if a stop was given up;
  //   kGaveWay    if another stop came first. The caller then tries again if it still needs to.
  virtual rt::StopOutcome collect(StopReason reason) = 0;

  // By a goroutine, once its P has allocated `bytes` more: every 32 KiB or so, and after each large
  // object. Does whatever collecting is due. The default calls collect() when the pacer says so.
  // After a stop that timed out call Pacer::postpone(), or every call will wait out the deadline.
  virtual void pace(std::uint64_t bytes);

  // By a goroutine, after each pace(), to give spare memory back to the OS. The default keeps it.
  virtual void trim();

  // By the one goroutine that requests forced stops, which must be free again when its next request
  // is due. One attempt at one stop, with StopReason::kForced, which begins a cycle unless one is
  // under way. The default calls collect(), so override it if that makes more than one stop.
  virtual rt::StopOutcome begin_forced();

  // By the same goroutine, between its requests. Does some tens of microseconds of what
  // begin_forced() left to do. Returns false if nothing was left, as the default does.
  virtual bool continue_forced();

  // ---- The write barrier ----

  // Whether the collector ever lets the program go on in the middle of marking. GC_MALLOC is then
  // refused, since C code has no barrier. The answer never changes, and the default is false.
  virtual bool needs_write_barrier() const;

  // In a Region, on the P `p`, while the barrier is on (see begin_snapshot() in roots.h). A Ptr is
  // about to lose the value `pointer`, which may point inside an object or outside the heap. Its
  // object must survive this cycle. The same one can come any number of times.
  virtual void shade(int p, const void* pointer);

  // ---- Threads ----

  // On each new thread of the runtime, before it has a P or a goroutine. It must call `life`, which
  // never returns. The default does no more.
  virtual void run_thread(detail::FunctionRef<void()> life);

  // On any thread, without a lock. The CPU time so far of any threads that the collector has
  // started for itself; the default is none. Work in a stop is counted for it, and so is all that
  // MarkSweep does. For any other, hold an rt::CpuMeter.
  virtual rt::Duration cpu_time_of_threads() const;

  // ---- Questions ----

  // The answer never changes, and the default is true. If it is false, the run ends at the heap
  // limit instead of collecting.
  virtual bool frees_memory() const;

  // On any thread, during the run or after it. The bytes taken from the OS for objects, and not
  // given back.
  virtual std::uint64_t footprint_bytes() const = 0;

  // On any thread, for gc::statistics(). The bytes that the last cycle found reachable. The default
  // is what the pacer was told, so override it only if that is an estimate.
  virtual std::uint64_t exact_live_bytes();

  // On any thread, perhaps in a signal handler, so it takes no lock. Returns the object around
  // `address`, which can be any word. The default finds none; the Verifier then checks nothing, and
  // GC_REALLOC fails the run.
  virtual Object object_at(const void* address) const;

  // As object_at(), for the report of a crash. Whether `address` is known to lie in heap memory
  // that no object occupies now. The default is false.
  virtual bool is_freed(const void* address) const;

  Pacer& pacer() { return pacer_; }

 private:
  Pacer pacer_;
  std::atomic<bool> collection_claimed_{false};
};

// For a goroutine outside any Region. Zeroes memory of any size without holding up a stop.
void clear_between_safepoints(char* begin, char* end);

// Records that the calling goroutine has done or awaited a collector's work from `begin` until now,
// outside any stop. Work that is not recorded counts as the program's, so utilisation reads too
// high. Short stalls of one kind are added up and recorded as one, which bounds the log's size.
void note_stall(StallKind kind, rt::Time begin);

// A batch is long enough to make the slow path rare, and short enough to clear in a Region.
constexpr std::size_t objects_per_batch(std::size_t object_bytes) {
  return std::max<std::size_t>(8192 / object_bytes, 1);
}

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace stw::gc
