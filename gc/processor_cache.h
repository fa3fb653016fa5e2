// What the heap keeps in each P's storage.
#pragma once

#include <stwlab/detail/heap_access.h>
#include <stwlab/runtime/collector_support.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace stw::gc {

// It is never constructed: all zeroes is its empty state. The thread that holds the P may use it in
// a Region, and so may whoever has stopped the world.
class ProcessorCache {
 public:
  static ProcessorCache& of(int p) { return *static_cast<ProcessorCache*>(rt::storage_of(p)); }
  static ProcessorCache& current() {
    return *static_cast<ProcessorCache*>(detail::processor_storage());
  }

  detail::Batch& batch(std::size_t pool) { return batches_[pool]; }
  void install(std::size_t pool, detail::Batch batch);
  // Returns the bytes installed since the last report, for the pacer. Returns 0 until they are
  // enough to be worth a write to its shared counter.
  std::int64_t take_report();
  // Empties every batch. Returns the correction that makes the pacer's count exact: the bytes not
  // yet reported, less those of the objects that were never used.
  std::int64_t drop_batches();

  // As gc::note_stall(), but for a caller that has read the clock already.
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
