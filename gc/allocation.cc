// The slow paths of allocation and of the write barrier, and what happens at the heap limit.
#include <fmt/core.h>
#include <stwlab/goroutine.h>

#include <array>
#include <new>
#include <utility>

#include <stwlab/collector.h>
#include "gc/fault.h"
#include "gc/heap.h"
#include "gc/processor_cache.h"

namespace stw::gc {
namespace {

// Other goroutines may use up the room that a collection made before its requester gets any. After
// this many collections, an allocation that fits beside the live objects goes ahead, even if
// garbage then takes the heap past its limit.
constexpr int kCollectionsPerAllocation = 32;

class OutOfMemory : public std::bad_alloc {
 public:
  OutOfMemory(std::string_view reason, std::size_t bytes, const Pacer& pacer) {
    fmt::format_to_n(message_.data(), message_.size() - 1,
                     "{}: cannot allocate {} bytes with {} live and a heap limit of {}", reason,
                     bytes, pacer.live_bytes(), pacer.limit_bytes());
  }
  const char* what() const noexcept override { return message_.data(); }

 private:
  std::array<char, 192> message_{};
};

// Returns true once a collection that began after the call has ended, and false on a time-out.
bool collect_for_room(Collector& collector) {
  rt::wipe_dead_frames();
  const rt::Time begin = rt::now();
  // Other goroutines' cycles will do. The next to end may have begun before this call, but the one
  // after it has not.
  const std::uint32_t enough = collector.pacer().cycles() + 2;
  rt::StopOutcome outcome = rt::StopOutcome::kGaveWay;
  while (outcome == rt::StopOutcome::kGaveWay && collector.pacer().cycles() < enough) {
    outcome = collector.collect(StopReason::kHeap);
  }
  const rt::Region region;
  rt::record_stall(StallKind::kAllocation, begin, rt::now());
  return outcome != rt::StopOutcome::kTimedOut;
}

// Calls `take` in a Region until it finds memory, collecting between the attempts.
template <class Take>
char* take_or_collect(Collector& collector, std::size_t bytes, Take take) {
  Pacer& pacer = collector.pacer();
  bool collected = false;
  for (int attempt = 0;; ++attempt) {
    const bool cannot_fit = collected && pacer.live_bytes() + bytes > pacer.limit_bytes();
    const bool last_attempt = attempt == kCollectionsPerAllocation;
    if (pacer.has_room_for(bytes) || (last_attempt && collected && !cannot_fit)) [[likely]] {
      const rt::Region region;
      if (char* object = take()) return object;
    }
    if (!collector.frees_memory()) rt::end_run(EndedBy::kHeapLimit);
    if (cannot_fit || bytes > pacer.limit_bytes())
      throw OutOfMemory("the heap is full", bytes, pacer);
    if (last_attempt) {
      throw OutOfMemory(collected ? "collecting makes no room" : "the world does not stop", bytes,
                        pacer);
    }
    collected = collect_for_room(collector);
  }
}

void pay_for(Collector& collector, std::uint64_t bytes) {
  collector.pace(bytes);
  collector.trim();
}

Collector& collector_of_goroutine() {
  rt::require_goroutine("allocate on the heap");
  return *the_collector();
}

}  // namespace

}  // namespace stw::gc

namespace stw::detail {

extern "C" {
bool stw_marking = false;
}

// The two allocating functions leave pointers to new objects in their dead frames, where a later
// stop would take them for roots. So they wipe those frames as they return. To save time, this one
// wipes only for a pool's first batch after a collection, and then once in 32 KiB or so.
void* allocate_from_new_batch(std::size_t pool) {
  gc::Collector& collector = gc::collector_of_goroutine();
  const std::size_t bytes = object_bytes_of(pool);
  std::int64_t reported = 0;
  bool first_of_cycle = false;
  char* object = gc::take_or_collect(collector, bytes, [&]() -> char* {
    gc::ProcessorCache& cache = gc::ProcessorCache::current();
    Batch& batch = cache.batch(pool);
    first_of_cycle = batch.end == nullptr;
    // The goroutine may have moved since the inline path, to a P whose batch is not empty.
    if (batch.next == batch.end) cache.install(pool, collector.take_batch(processor_id(), pool));
    if (batch.next == batch.end) return nullptr;
    reported = cache.take_report();
    if (reported != 0) collector.pacer().add_allocated(reported);
    return std::exchange(batch.next, batch.next + bytes);
  });
  if (reported != 0) gc::pay_for(collector, reported);
  rt::safepoint();
  return reported != 0 || first_of_cycle ? rt::wipe_dead_frames(object) : object;
}

void* allocate_large(std::size_t bytes, bool scanned) {
  gc::Collector& collector = gc::collector_of_goroutine();
  Batch object{};
  gc::take_or_collect(collector, bytes, [&] {
    object = collector.take_large(processor_id(), bytes, scanned);
    collector.pacer().add_allocated(object.end - object.next);
    return object.next;
  });
  gc::pay_for(collector, object.end - object.next);
  collector.prepare_large(object, bytes, scanned);
  rt::safepoint();
  return rt::wipe_dead_frames(object.next);
}

void shade_overwritten(const volatile void* pointer) noexcept {
  rt::require_goroutine("assign to a Ptr");
  if (gc::has_fault(gc::Fault::kNoBarrier)) return;
  const rt::Region region;
  gc::the_collector()->shade(processor_id(), const_cast<const void*>(pointer));
}

}  // namespace stw::detail
