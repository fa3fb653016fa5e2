#include "gc/boehm/live_sample.h"

#include <stwlab/goroutine.h>
#include <stwlab/runtime/memory.h>

#include <algorithm>

#include "gc/boehm/libgc.h"
#include "gc/boehm/library.h"

namespace stw::gc {

// Ps that allocate at the same moment can pass the limit, so there is room to spare.
LiveSample::LiveSample(std::uint64_t heap_limit)
    : capacity_(4 * heap_limit / kStride + (1 << 20)),
      objects_(static_cast<void**>(
          rt::reserve_memory(capacity_ * sizeof(void*), "the sample of Boehm's heap"))) {}

void LiveSample::note(Batch batch, std::size_t object_bytes, std::size_t& position) {
  const auto bytes = static_cast<std::size_t>(batch.end - batch.next);
  std::size_t offset = kStride - 1 - position;
  const std::size_t hits = (position + bytes) / kStride;
  position = (position + bytes) % kStride;
  if (hits == 0) return;
  const std::size_t first = count_.fetch_add(hits, std::memory_order_relaxed);
  if (first + hits > capacity_) fail("Boehm's heap has grown far past its limit");
  for (std::size_t i = first; i < first + hits; ++i, offset += kStride) {
    objects_[i] = batch.next + offset / object_bytes * object_bytes;
  }
}

std::uint64_t LiveSample::live_bytes(const rt::WorldStop&) {
  // GC_base is null for an object whose whole block was freed.
  const auto dead = [](void* object) { return GC_base(object) != object || !GC_is_marked(object); };
  void** end = objects_ + count_.load(std::memory_order_relaxed);
  libgc::with_lock([&] { end = std::remove_if(objects_, end, dead); });
  count_.store(end - objects_, std::memory_order_relaxed);
  return (end - objects_) * kStride;
}

}  // namespace stw::gc
