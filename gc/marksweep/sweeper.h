// Sweeps lazily, outside the pause. It reads marks and never objects: dead marks become free, an
// empty block goes back to the store, and one with room goes on its pool's list.
//
// Every block is swept before the next marking begins, so a marker never sees a block being freed.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "gc/marksweep/block_store.h"
#include "gc/marksweep/layout.h"

namespace stw::gc {

// All but done() are for a caller in a Region or a stop.
class Sweeper {
 public:
  Sweeper(Layout& layout, BlockStore& store, bool poison);

  // Begins a pass over the heap, which objects of the colour `live` survive. It takes constant
  // time.
  void begin(const rt::WorldStop&, Mark live);
  // Sweeps a few blocks. Returns false if none is left to begin.
  bool sweep_piece();
  bool done() const { return swept_.load(std::memory_order_acquire) >= end_; }

  // A swept block of `pool` that has free slots, for the caller alone, or kNoBlock.
  Block take_partial(std::size_t pool);
  // Keeps this pass away from a block that has just left the store, since a P is about to allocate
  // from it. Call it before setting the block's kind.
  void exempt(Block block) { info_[block].exempt_from.store(pass_, std::memory_order_relaxed); }

  // To *trim* a partly used block is to give its empty pages back to the OS. From begin_trim()
  // until end_trim(), which may come several cycles later, the block is neither allocated from nor
  // freed.
  struct Trim {
    Block block = kNoBlock;
    std::uint32_t pass = 0;
  };
  // Its block is kNoBlock if there is none that has changed since it was last trimmed.
  Trim begin_trim();
  void end_trim(Trim trim);

 private:
  struct BlockInfo {
    std::atomic<std::uint32_t> exempt_from;
    Block next_partial;
    std::uint16_t live;  // at its last sweep
    bool trimmed;        // since anything in it last died or was allocated
    std::atomic<bool> being_trimmed;
  };
  using Lists = std::array<Block, detail::kPools>;

  void list_partial(Block block);
  Block pop(Block& list);

  void sweep_small(Block block, Kind kind);
  void sweep_large(Block block);

  Layout& layout_;
  BlockStore& store_;
  const bool poison_;
  BlockInfo* const info_;

  // These change only while the world is stopped.
  std::uint32_t pass_ = 0;
  Mark live_ = kFreeMark;
  Block end_ = 0;

  alignas(rt::kCacheLineBytes) std::atomic<Block> next_{0};
  std::atomic<Block> swept_{0};
  rt::SpinLock lock_;  // guards the lists
  Lists partial_;
  Lists trimmed_;  // used last, since their pages have to be faulted in again
};

}  // namespace stw::gc
