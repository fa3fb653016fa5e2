// What the heap keeps in each P's storage.
#pragma once

#include <stwlab/detail/heap_access.h>
#include <stwlab/runtime/collector_support.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace stw::gc {

// It starts as zeroes. It belongs to the P's holder in a Region, and to the holder of a WorldStop.
class ProcessorCache {
 public:
  static ProcessorCache& of(int p) { return *static_cast<ProcessorCache*>(rt::storage_of(p)); }
  static ProcessorCache& current() {
    return *static_cast<ProcessorCache*>(detail::processor_storage());
  }

  detail::Batch& batch(std::size_t pool) { return batches_[pool]; }
  void install(std::size_t pool, detail::Batch batch);
  // The bytes installed since the last call, once they are worth a write to a shared counter.
  std::int64_t take_report();
  // Returns the bytes that were allocated but not reported, less those reported but not allocated.
  std::int64_t drop_batches();

  // Short stalls of one kind are added up and recorded as one, which bounds the log's size.
  void note_stall(StallKind kind, rt::Time begin, rt::Time end);

 private:
  std::array<detail::Batch, detail::kPools> batches_;  // first: detail::allocate() finds them there
  // One bit for each batch in use, so that a stop touches no other.
  std::array<std::uint64_t, (detail::kPools + 63) / 64> installed_;
  std::int64_t unreported_;
  std::array<rt::Duration, static_cast<std::size_t>(StallKind::kRootScan) + 1> unrecorded_;
};

static_assert(sizeof(ProcessorCache) <= rt::kProcessorStorageBytes);

}  // namespace stw::gc
