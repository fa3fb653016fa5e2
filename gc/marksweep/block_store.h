// Hands out free blocks, lowest address first, and gives spare ones back to the OS from the top.
#pragma once

#include <stwlab/runtime/lock.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "gc/marksweep/layout.h"

namespace stw::gc {

struct Span {
  Block first = kNoBlock;
  Block blocks = 0;
};

// A block is *dirty* from its first use until it goes back to the OS. A clean one reads as zeroes.
// A *spare* block is free and dirty. Any thread may read the counts; the other functions are for a
// caller in a Region or a stop.
class BlockStore {
 public:
  explicit BlockStore(Block capacity);

  // The first of `blocks` adjacent ones, or kNoBlock.
  Block take(Block blocks);
  // Whether a block that the caller has just taken was dirty before.
  bool needs_clearing(Block block) const { return states_[block] == kTakenDirty; }
  void put_back(Span span, bool dirty);
  // Takes the highest span of spare blocks below `end`, or only its top `most` blocks. The search
  // is bounded, so the span may be empty. Pass its `first` as the next `end` to go on downwards.
  Span take_spare(Block end, Block most);

  // Notes how many pages of a dirty block, which is the caller's, are now back with the OS.
  void set_released_pages(Block block, std::size_t pages);

  // The clean blocks that have been taken since the last call.
  Block take_growth() {
    const bool grown = growth_.load(std::memory_order_relaxed) != 0;
    return grown ? growth_.exchange(0, std::memory_order_relaxed) : 0;
  }
  // The fewest spare blocks that there have been since the last call.
  Block take_least_spare();

  // No block from here on has ever been used.
  Block high_water() const { return high_water_.load(std::memory_order_relaxed); }
  Block spare_blocks() const { return spare_.load(std::memory_order_relaxed); }
  std::uint64_t footprint_bytes() const { return footprint_.load(std::memory_order_relaxed); }

 private:
  enum State : std::uint8_t { kFreeClean, kFreeDirty, kTakenClean, kTakenDirty };

  bool is_free(Block block) const { return states_[block] < kTakenClean; }
  Block find(Block blocks);
  // Adds to the numbers of dirty and of spare blocks.
  void adjust_counts(std::int64_t dirty, std::int64_t spare);

  const Block capacity_;
  rt::SpinLock lock_;  // guards every write below
  State* const states_;
  std::uint8_t* const released_pages_;  // of each block; its holder writes it with no lock
  // No span of 2^i free blocks starts below search_from_[i].
  std::array<Block, 8> search_from_{};
  Block least_spare_ = 0;
  std::atomic<Block> high_water_{0};
  std::atomic<Block> growth_{0};
  std::atomic<std::uint64_t> footprint_{0};
  std::atomic<Block> spare_{0};
};

}  // namespace stw::gc
