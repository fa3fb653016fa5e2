#include "gc/marksweep/sweeper.h"

#include <emmintrin.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include <stwlab/collector/verifier.h>

namespace stw::gc {
namespace {

constexpr Block kBlocksPerPiece = 8;

// Frees every mark that is not `live`, a group at a time. Returns how many are left. The colours
// are single bits, so masking clears the dead marks, and the sum of the rest is `live` times their
// count.
std::size_t keep_live(Mark* marks, std::size_t count, Mark live) {
  static_assert(kMarksPerGroup == sizeof(__m128i));
  const __m128i mask = _mm_set1_epi8(static_cast<char>(live));
  __m128i sums = _mm_setzero_si128();
  for (std::size_t i = 0; i < count; i += kMarksPerGroup) {
    auto* const group = reinterpret_cast<__m128i*>(marks + i);
    *group &= mask;
    sums += _mm_sad_epu8(*group, _mm_setzero_si128());
  }
  return static_cast<std::size_t>(sums[0] + sums[1]) / live;
}

void poison_dead(char* block, const Shape& shape, const Mark* marks, Mark dead) {
  for (std::size_t i = 0; i < shape.objects; ++i) {
    if (marks[i] == dead) std::memset(block + i * shape.object_bytes, kPoison, shape.object_bytes);
  }
}

}  // namespace

Sweeper::Sweeper(Layout& layout, BlockStore& store, bool poison)
    : layout_(layout),
      store_(store),
      poison_(poison),
      info_(reserve_table<BlockInfo>(layout.blocks())) {
  partial_.fill(kNoBlock);
  trimmed_.fill(kNoBlock);
}

void Sweeper::begin(const rt::WorldStop&, Mark live) {
  ++pass_;
  live_ = live;
  end_ = store_.high_water();
  next_.store(0, std::memory_order_relaxed);
  swept_.store(0, std::memory_order_relaxed);
  partial_.fill(kNoBlock);
  trimmed_.fill(kNoBlock);
}

bool Sweeper::sweep_piece() {
  if (next_.load(std::memory_order_relaxed) >= end_) return false;
  const Block first = next_.fetch_add(kBlocksPerPiece, std::memory_order_relaxed);
  if (first >= end_) return false;
  for (Block block = first; block < std::min(first + kBlocksPerPiece, end_); ++block) {
    const Kind kind = layout_.kind_of(block);
    if (kind == kFreeKind || info_[block].exempt_from.load(std::memory_order_relaxed) == pass_)
      continue;
    if (kind == kLargeKind) {
      sweep_large(block);
    } else {
      sweep_small(block, kind);
    }
  }
  // Release: pairs with done(), whose caller may go on to rely on the poison and the free blocks.
  swept_.fetch_add(kBlocksPerPiece, std::memory_order_release);
  return true;
}

void Sweeper::sweep_small(Block block, Kind kind) {
  const Shape& shape = layout_.shape_of(kind);
  Mark* const marks = shape.marks_of(block);
  if (poison_) poison_dead(layout_.address_of(block), shape, marks, opposite(live_));
  const std::size_t live = keep_live(marks, shape.objects, live_);
  BlockInfo& info = info_[block];
  // Acquire: pairs with end_trim(). The next cycle's sweep will see to a block that is skipped.
  if (info.being_trimmed.load(std::memory_order_acquire)) return;
  if (live != info.live) info.trimmed = false;
  info.live = static_cast<std::uint16_t>(live);
  if (live == 0) {
    layout_.set_kind(block, kFreeKind);
    store_.put_back({block, 1}, true);
  } else if (live < shape.objects) {
    list_partial(block);
  }
}

void Sweeper::sweep_large(Block block) {
  // The access is atomic because another sweeper may have freed the whole object from its first
  // block, and an allocation may be reusing this block already.
  const std::atomic_ref mark(*layout_.shape_of(kLargeKind).marks_of(block));
  if (mark.load(std::memory_order_relaxed) != opposite(live_)) return;
  mark.store(kFreeMark, std::memory_order_relaxed);
  const Span span{block, layout_.large_info(block).blocks};
  if (poison_) std::memset(layout_.address_of(block), kPoison, span.blocks * kBlockBytes);
  for (Block i = 0; i < span.blocks; ++i) layout_.set_kind(block + i, kFreeKind);
  store_.put_back(span, true);
}

void Sweeper::list_partial(Block block) {
  const std::lock_guard hold(lock_);
  Lists& lists = info_[block].trimmed ? trimmed_ : partial_;
  Block& head = lists[pool_of_kind(layout_.kind_of(block))];
  info_[block].next_partial = head;
  head = block;
}

Block Sweeper::pop(Block& list) {
  return list == kNoBlock ? kNoBlock : std::exchange(list, info_[list].next_partial);
}

Block Sweeper::take_partial(std::size_t pool) {
  const std::lock_guard hold(lock_);
  const Block block = pop(partial_[pool] != kNoBlock ? partial_[pool] : trimmed_[pool]);
  if (block == kNoBlock) return kNoBlock;
  info_[block].trimmed = false;
  store_.set_released_pages(block, 0);
  return block;
}

Sweeper::Trim Sweeper::begin_trim() {
  const std::lock_guard hold(lock_);
  const auto list = std::ranges::find_if(partial_, [](Block first) { return first != kNoBlock; });
  if (list == partial_.end()) return {};
  const Block block = pop(*list);
  info_[block].being_trimmed.store(true, std::memory_order_relaxed);
  return {block, pass_};
}

void Sweeper::end_trim(Trim trim) {
  BlockInfo& info = info_[trim.block];
  const bool same_pass = trim.pass == pass_;
  info.trimmed = same_pass;
  info.being_trimmed.store(false, std::memory_order_release);
  // If a later pass has begun, that pass or the next lists the block, so this must not.
  if (same_pass) list_partial(trim.block);
}

}  // namespace stw::gc
