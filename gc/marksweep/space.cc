#include "gc/marksweep/space.h"

#include <stwlab/runtime/cpu_meter.h>

#include <algorithm>
#include <cstring>

#include "gc/processor_cache.h"

namespace stw::gc {
namespace {

// Past this much sweeping for one block, the heap grows instead: the wait stays bounded.
constexpr std::size_t kMostPiecesPerBlock = 8;

// Counts the free marks at the start of `marks`, up to `most`. A marker may be blackening other
// marks meanwhile, but it leaves the free ones alone.
std::size_t count_free(const Mark* marks, std::size_t most) {
  static constexpr std::array<Mark, 64> kAllFree{};
  std::size_t count = 0;
  while (count + kAllFree.size() <= most &&
         std::memcmp(marks + count, kAllFree.data(), kAllFree.size()) == 0) {
    count += kAllFree.size();
  }
  while (count < most && marks[count] == kFreeMark) ++count;
  return count;
}

}  // namespace

Space::Space(const HeapSettings& settings, std::uint64_t heap_limit)
    : layout_(heap_limit),
      cursors_(settings.procs),
      store_(layout_.blocks()),
      sweeper_(layout_, store_, settings.verify) {}

Batch Space::take_batch(int p, std::size_t pool) {
  const Shape& shape = layout_.shape_of(kind_of_pool(pool));
  Cursor& cursor = cursors_[p][pool];
  if (cursor.cycle == cycle_) {
    if (const Batch batch = next_batch(cursor, shape); batch.next != nullptr) return batch;
  }
  cursor = take_block(pool);
  return cursor.block == kNoBlock ? Batch{} : next_batch(cursor, shape);
}

Batch Space::next_batch(Cursor& cursor, const Shape& shape) {
  Mark* const marks = shape.marks_of(cursor.block);
  auto* const first_free = static_cast<Mark*>(
      std::memchr(marks + cursor.index, kFreeMark, shape.objects - cursor.index));
  if (first_free == nullptr) return {};
  const std::size_t first = first_free - marks;
  const std::size_t count = count_free(
      first_free, std::min(shape.objects - first, objects_per_batch(shape.object_bytes)));
  cursor.index = static_cast<std::uint16_t>(first + count);
  std::memset(first_free, colour_of_new_, count);

  char* const begin = layout_.address_of(cursor.block) + first * shape.object_bytes;
  if (!cursor.zeroed) std::memset(begin, 0, count * shape.object_bytes);
  return {begin, begin + count * shape.object_bytes};
}

Space::Cursor Space::take_block(std::size_t pool) {
  // Taking a block always sweeps at least one piece, so sweeping ends well before the next cycle.
  for (std::size_t piece = 0; piece < kMostPiecesPerBlock; ++piece) {
    const bool more = sweep(1);
    const Block partial = sweeper_.take_partial(pool);
    if (partial != kNoBlock) return {.cycle = cycle_, .block = partial};
    if (!more || store_.spare_blocks() > 0) break;
  }
  const Block block = take_from_store(1);
  if (block == kNoBlock) return {};
  // Its marks need no clearing. The sweeper frees every mark of a block before the block itself, so
  // they are free in every pool's table.
  layout_.set_kind(block, kind_of_pool(pool));
  return {.cycle = cycle_, .block = block, .zeroed = !store_.needs_clearing(block)};
}

Block Space::take_from_store(Block blocks) {
  Block first = store_.take(blocks);
  if (first == kNoBlock) {
    sweep(SIZE_MAX);
    first = store_.take(blocks);
  }
  if (first == kNoBlock) return kNoBlock;
  for (Block i = 0; i < blocks; ++i) sweeper_.exempt(first + i);
  return first;
}

Batch Space::take_large(std::size_t bytes) {
  const auto blocks = static_cast<Block>(round_up(bytes, kBlockBytes) / kBlockBytes);
  for (std::size_t piece = 0; piece < kMostPiecesPerBlock * blocks; ++piece) {
    if (!sweep(1) || store_.spare_blocks() >= blocks || detail::stop_requested()) break;
  }
  const Block first = take_from_store(blocks);
  if (first == kNoBlock) return {};
  LargeInfo& info = layout_.large_info(first);
  info.blocks = blocks;
  info.bytes = round_up(bytes, detail::kGranuleBytes);
  info.scanned_bytes.store(0, std::memory_order_relaxed);
  std::atomic_ref(*layout_.shape_of(kLargeKind).marks_of(first))
      .store(colour_of_new_, std::memory_order_relaxed);
  for (Block block = first; block < first + blocks; ++block) {
    layout_.large_info(block).first = first;
    layout_.set_kind(block, kLargeKind);
  }
  return {layout_.address_of(first), layout_.address_of(first) + info.bytes};
}

void Space::prepare_large(Batch object, bool scanned) {
  const std::size_t used = object.end - object.next;
  const auto first = static_cast<Block>(layout_.offset_of(object.next) >> kBlockShift);
  for (std::size_t done = 0; done < used; done += kBlockBytes) {
    if (!store_.needs_clearing(first + static_cast<Block>(done >> kBlockShift))) continue;
    clear_between_safepoints(object.next + done, object.next + std::min(done + kBlockBytes, used));
  }
  // From here on markers scan the object. One that reached it earlier skipped it, which was right,
  // since the program had yet to store anything in it.
  if (scanned) layout_.large_info(first).scanned_bytes.store(used, std::memory_order_release);
}

Object Space::object_at(const void* address) const {
  const std::size_t offset = layout_.offset_of(address);
  if (offset >= layout_.bytes()) return {};
  const Slot slot = layout_.slot_at(offset);
  const Mark mark = __atomic_load_n(slot.mark, __ATOMIC_RELAXED);
  if (mark == kFreeMark) return {};
  return {layout_.base() + slot.offset, slot.bytes, slot.scanned_bytes, mark != white_};
}

bool Space::is_freed(const void* address) const {
  if (layout_.offset_of(address) >= store_.high_water() * kBlockBytes) return false;
  const Object object = object_at(address);
  // Outside marking, the black objects are the dead ones that have yet to be swept.
  return object.begin == nullptr || (object.marked && !is_marking());
}

bool Space::sweep(std::size_t pieces) {
  if (sweeper_.done()) return false;
  const rt::Region region;
  const rt::CpuMeter sweeping(rt::CpuAccount::kCollector);
  const rt::Time begin = rt::now();
  while (pieces > 0 && sweeper_.sweep_piece()) --pieces;
  const rt::Time end = rt::now();
  sweeping_ns_.fetch_add((end - begin).count(), std::memory_order_relaxed);
  ProcessorCache::current().note_stall(StallKind::kSweep, begin, end);
  return pieces == 0;
}

void Space::finish_sweeping() {
  while (sweep(1)) rt::safepoint();
}

void Space::begin_marking(const rt::WorldStop& stop) {
  // Collectors sweep before they ask for the stop, but another cycle may have ended in between.
  if (!sweeper_.done()) {
    const rt::Time begin = rt::now();
    while (sweeper_.sweep_piece()) {
    }
    stop.work().sweep_ns = (rt::now() - begin).count();
  }
  stop.work().lazy_sweep_ns = sweeping_ns_.exchange(0, std::memory_order_relaxed);
  colour_of_new_ = opposite(white_);
}

void Space::end_marking(const rt::WorldStop& stop) {
  white_ = opposite(white_);
  ++cycle_;
  sweeper_.begin(stop, white_);
}

}  // namespace stw::gc
