// Hands out free blocks, lowest address first, and gives spare ones back to the OS from the top.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "gc/marksweep/layout.h"
#include "runtime/platform/lock.h"

namespace stw::gc {

struct Span {
  Block first = kNoBlock;
  Block blocks = 0;
};

// A block is *dirty* from its first use until it goes back to the OS. A clean one reads as zeroes.
// All but the counts are for a caller in a Region or a stop.
class BlockStore {
 public:
  explicit BlockStore(Block capacity);

  // The first of `blocks` adjacent ones, or kNoBlock.
  Block take(Block blocks);
  // Whether a block that the caller has just taken was dirty before.
  bool needs_clearing(Block block) const { return states_[block] == kTakenDirty; }
  void put_back(Span span, bool dirty);
  // Takes the highest span of free dirty blocks below `end`, or its top `most`. The search is
  // bounded, so the span may be empty. Its `first` is where to go on from.
  Span take_spare(Block end, Block most);

  // The fewest spare blocks that there have been since the last call.
  Block take_least_spare();

  // No block from here on has ever been used.
  Block high_water() const { return high_water_.load(std::memory_order_relaxed); }
  Block dirty_blocks() const { return dirty_.load(std::memory_order_relaxed); }
  Block spare_blocks() const { return spare_.load(std::memory_order_relaxed); }  // free and dirty

 private:
  enum State : std::uint8_t { kFreeClean, kFreeDirty, kTakenClean, kTakenDirty };

  bool is_free(Block block) const { return states_[block] < kTakenClean; }
  Block find(Block blocks);
  void count(std::int64_t dirty, std::int64_t spare);

  const Block capacity_;
  rt::SpinLock lock_;  // guards every write below
  State* const states_;
  // No span of 2^i free blocks starts below search_from_[i].
  std::array<Block, 8> search_from_{};
  Block least_spare_ = 0;
  std::atomic<Block> high_water_{0};
  std::atomic<Block> dirty_{0};
  std::atomic<Block> spare_{0};
};

}  // namespace stw::gc
