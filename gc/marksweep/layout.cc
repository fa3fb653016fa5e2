#include "gc/marksweep/layout.h"

#include <algorithm>
#include <bit>

namespace stw::gc {
namespace {

// How much address space to reserve, in blocks. The limit counts the bytes of objects, but a block
// stays with its pool while one object in it lives. So at worst each pool holds a limit's worth of
// blocks, nearly all of whose pages are back with the OS.
Block blocks_for(std::uint64_t heap_limit) {
  // The least that will do: an object just too large for a pool takes a block of twice its size.
  const std::size_t needed = heap_limit / 4 * 9 + (std::size_t{256} << 20);
  const std::size_t wanted = std::min(detail::kPools * heap_limit, std::size_t{256} << 30);
  const std::size_t bytes = std::max(needed, rt::affordable_bytes(needed + wanted, 3));
  return static_cast<Block>(bytes >> kBlockShift);
}

}  // namespace

Layout::Layout(std::uint64_t heap_limit)
    : blocks_(blocks_for(heap_limit)),
      base_(static_cast<char*>(rt::reserve_memory(bytes(), "the heap"))),
      kinds_(reserve_table<Kind>(blocks_)),
      large_(reserve_table<LargeInfo>(blocks_)),
      shapes_() {
  shapes_[kFreeKind] = {reserve_table<Mark>(1), 0, 0, 0, 0, 0};
  shapes_[kLargeKind] = {reserve_table<Mark>(blocks_), 0, 0, 0, 1, 1};

  // Pools that need the same number of marks for a block share one table. A single table would give
  // every block as many marks as the smallest objects need.
  Mark* table = nullptr;
  std::uint32_t table_width = 0;
  for (std::size_t pool = 0; pool < detail::kPools; ++pool) {
    const auto size = static_cast<std::uint32_t>(detail::object_bytes_of(pool));
    const auto slots = static_cast<std::uint32_t>((kBlockBytes + size - 1) / size);
    const std::uint32_t width = std::max(std::bit_ceil(slots), kMarksPerGroup);
    if (width != table_width) table = reserve_table<Mark>(std::size_t{blocks_} * width);
    table_width = width;
    shapes_[kind_of_pool(pool)] = {.marks = table,
                                   .reciprocal = UINT32_MAX / size + 1,
                                   .object_bytes = size,
                                   .scanned_bytes = detail::is_scanned(pool) ? size : 0,
                                   .objects = static_cast<std::uint32_t>(kBlockBytes / size),
                                   .marks_per_block = width};
  }
}

Slot Layout::slot_at(std::size_t offset) const {
  const Kind kind = kind_of(offset >> kBlockShift);
  if (kind != kLargeKind) return small_slot(kind, offset);
  const Block first = large_[offset >> kBlockShift].first;
  const LargeInfo& info = large_[first];
  // Acquire: pairs with Space::prepare_large(), so that no stale contents are scanned.
  return {shapes_[kLargeKind].marks_of(first), std::size_t{first} << kBlockShift, info.bytes,
          info.scanned_bytes.load(std::memory_order_acquire)};
}

}  // namespace stw::gc
