// MarkSweep's heap: it allocates, and drives the sweeper.
//
// A P owns one block of each pool that it uses, and takes batches of free slots from it. A batch's
// marks are set when it is taken, so the inline path touches none, and a marker can tell an object
// from a free slot.
#pragma once

#include <array>
#include <atomic>
#include <vector>

#include <stwlab/collector.h>
#include "gc/marksweep/block_store.h"
#include "gc/marksweep/layout.h"
#include "gc/marksweep/sweeper.h"

namespace stw::gc {

class Space {
 public:
  Space(const HeapSettings& settings, std::uint64_t heap_limit);

  // These three, object_at() and is_freed() have the contracts of Collector's hooks.
  Batch take_batch(int p, std::size_t pool);
  Batch take_large(std::size_t bytes);
  void prepare_large(Batch object, bool scanned);

  // Sweeps up to `pieces`, as a stall of the calling goroutine. Returns whether any may be left.
  bool sweep(std::size_t pieces);
  // For a goroutine outside any Region.
  void finish_sweeping();

  void begin_marking(const rt::WorldStop& stop);
  void end_marking(const rt::WorldStop& stop);

  Object object_at(const void* address) const;
  bool is_freed(const void* address) const;

  Sweeper& sweeper() { return sweeper_; }
  const Layout& layout() const { return layout_; }
  BlockStore& store() { return store_; }
  const BlockStore& store() const { return store_; }
  Mark white() const { return white_; }
  bool is_marking() const { return colour_of_new_ != white_; }

 private:
  // Where a P looks for its next batch of one pool.
  struct Cursor {
    std::uint32_t cycle = 0;  // the block is the P's until this cycle's marking ends
    Block block = kNoBlock;
    std::uint16_t index = 0;
    bool zeroed = false;
  };
  struct alignas(rt::kCacheLineBytes) Cursors : std::array<Cursor, detail::kPools> {};

  Batch next_batch(Cursor& cursor, const Shape& shape);
  Cursor take_block(std::size_t pool);
  Block take_from_store(Block blocks);

  Layout layout_;
  std::vector<Cursors> cursors_;  // one for each P

  // These change only while the world is stopped.
  std::uint32_t cycle_ = 1;
  Mark white_ = 1;
  Mark colour_of_new_ = 1;

  alignas(rt::kCacheLineBytes) BlockStore store_;
  std::atomic<std::int64_t> sweeping_ns_{0};
  Sweeper sweeper_;
};

}  // namespace stw::gc
