#include "gc/marksweep/block_store.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

namespace stw::gc {
namespace {

constexpr Block kSearchedForSpares = 1024;

}  // namespace

BlockStore::BlockStore(Block capacity)
    : capacity_(capacity),
      states_(reserve_table<State>(capacity)),
      released_pages_(reserve_table<std::uint8_t>(capacity)) {}

Block BlockStore::take(Block blocks) {
  const std::lock_guard hold(lock_);
  const Block first = find(blocks);
  if (first == kNoBlock) return kNoBlock;
  std::int64_t reused = 0;
  for (Block block = first; block < first + blocks; ++block) {
    const bool dirty = states_[block] == kFreeDirty;
    states_[block] = dirty ? kTakenDirty : kTakenClean;
    reused += dirty ? 1 : 0;
    set_released_pages(block, 0);
  }
  const Block clean = blocks - static_cast<Block>(reused);
  if (clean > 0) growth_.fetch_add(clean, std::memory_order_relaxed);
  adjust_counts(clean, -reused);
  high_water_.store(std::max(high_water(), first + blocks), std::memory_order_relaxed);
  return first;
}

// First fit. On the way, it moves the hint for this size up to the first span that could serve.
Block BlockStore::find(Block blocks) {
  const std::size_t order = std::min<std::size_t>(std::bit_width(blocks), search_from_.size()) - 1;
  bool hint_moved = false;
  Block length = 0;
  for (Block block = search_from_[order]; block < capacity_; ++block) {
    length = is_free(block) ? length + 1 : 0;
    if (length == Block{1} << order && !hint_moved) {
      search_from_[order] = block + 1 - length;
      hint_moved = true;
    }
    if (length == blocks) return block + 1 - length;
  }
  return kNoBlock;
}

void BlockStore::put_back(Span span, bool dirty) {
  const std::lock_guard hold(lock_);
  std::fill_n(states_ + span.first, span.blocks, dirty ? kFreeDirty : kFreeClean);
  if (dirty) {
    adjust_counts(0, span.blocks);
  } else {
    for (Block i = 0; i < span.blocks; ++i) set_released_pages(span.first + i, 0);
    adjust_counts(-std::int64_t{span.blocks}, 0);
  }
  // A span of each size may now begin a little below the blocks that came back.
  for (std::size_t order = 0; order < search_from_.size(); ++order) {
    const Block reach = std::min(span.first, (Block{1} << order) - 1);
    search_from_[order] = std::min(search_from_[order], span.first - reach);
  }
}

Span BlockStore::take_spare(Block end, Block most) {
  const std::lock_guard hold(lock_);
  const Block floor = end - std::min(end, kSearchedForSpares);
  while (end > floor && states_[end - 1] != kFreeDirty) --end;
  Span span{end, 0};
  while (span.first > 0 && span.blocks < most && states_[span.first - 1] == kFreeDirty) {
    --span.first;
    ++span.blocks;
    states_[span.first] = kTakenDirty;
  }
  adjust_counts(0, -std::int64_t{span.blocks});
  return span;
}

void BlockStore::set_released_pages(Block block, std::size_t pages) {
  const std::size_t before = released_pages_[block];
  if (pages == before) return;
  released_pages_[block] = static_cast<std::uint8_t>(pages);
  footprint_.fetch_add((before - pages) * rt::kPageBytes, std::memory_order_relaxed);
}

Block BlockStore::take_least_spare() {
  const std::lock_guard hold(lock_);
  return std::exchange(least_spare_, spare_blocks());
}

void BlockStore::adjust_counts(std::int64_t dirty, std::int64_t spare) {
  if (dirty != 0) footprint_.fetch_add(dirty * kBlockBytes, std::memory_order_relaxed);
  spare_.store(static_cast<Block>(spare_blocks() + spare), std::memory_order_relaxed);
  least_spare_ = std::min(least_spare_, spare_blocks());
}

}  // namespace stw::gc
