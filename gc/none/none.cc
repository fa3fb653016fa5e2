#include "gc/none/none.h"

#include <stwlab/runtime/memory.h>

namespace stw::gc {

None::None(const HeapSettings& settings)
    : Collector(settings),
      capacity_(pacer().limit_bytes()),
      memory_(static_cast<char*>(rt::reserve_memory(capacity_, "the heap"))) {}

Batch None::take_batch(int, std::size_t pool) {
  const std::size_t bytes = detail::object_bytes_of(pool);
  return take(objects_per_batch(bytes) * bytes);
}

Batch None::take_large(int, std::size_t bytes, bool) {
  return take(round_up(bytes, detail::kGranuleBytes));
}

Batch None::take(std::size_t bytes) {
  const std::size_t offset = used_.fetch_add(bytes, std::memory_order_relaxed);
  if (offset + bytes > capacity_) return {};
  return {memory_ + offset, memory_ + offset + bytes};
}

rt::StopOutcome None::collect(StopReason reason) {
  return rt::stop_the_world({.reason = reason}, [this](const rt::WorldStop& stop) {
    pacer().begin_cycle(stop);
    pacer().end_cycle(stop, pacer().heap_bytes(), 0);
  });
}

}  // namespace stw::gc
