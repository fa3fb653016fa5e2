// Where objects and their marks are.
//
// The heap is one reservation, cut into blocks. A block is free, holds the objects of one pool, or
// is part of one large object. Each object has a mark in a side table. A mark is a whole byte, so
// that markers set it with a plain store: two that race both scan the object, which is harmless.
//
// A mark is kFreeMark or one of two colours, which swap roles at the end of each cycle:
//   outside marking   objects in use are white; in a block not yet swept, the dead ones are black
//   while marking     objects that have been reached, and new ones, are black
#pragma once

#include <stwlab/detail/size_class.h>
#include <stwlab/runtime/memory.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace stw::gc {

inline constexpr unsigned kBlockShift = 16;
inline constexpr std::size_t kBlockBytes = std::size_t{1} << kBlockShift;
inline constexpr std::size_t kPagesPerBlock = kBlockBytes / rt::kPageBytes;

using Block = std::uint32_t;
inline constexpr Block kNoBlock = ~Block{0};

using Mark = std::uint8_t;
inline constexpr Mark kFreeMark = 0;
// The two colours are 1 and 2.
constexpr Mark opposite(Mark colour) { return colour ^ 3; }

// Returns whether the mark was white. Two callers that race may both be told so.
STW_INLINE bool blacken(Mark& mark, Mark white) {
  if (__atomic_load_n(&mark, __ATOMIC_RELAXED) != white) return false;
  __atomic_store_n(&mark, opposite(white), __ATOMIC_RELAXED);
  return true;
}

// A block's marks are a whole number of aligned groups, which the sweeper takes at one go.
inline constexpr std::uint32_t kMarksPerGroup = 16;

// What a block holds: nothing, the objects of one pool, or part of a large object.
using Kind = std::uint8_t;
inline constexpr Kind kFreeKind = 0;
inline constexpr Kind kLargeKind = detail::kPools + 1;
constexpr Kind kind_of_pool(std::size_t pool) { return static_cast<Kind>(pool + 1); }
constexpr std::size_t pool_of_kind(Kind kind) { return kind - 1; }

// How the blocks of one kind are divided into slots. In the shape of free blocks, every address
// leads to the same mark, which is always kFreeMark.
struct alignas(32) Shape {
  Mark* marks;               // of block 0
  std::uint32_t reciprocal;  // 2^32 / object_bytes, rounded up
  std::uint32_t object_bytes;
  std::uint32_t scanned_bytes;
  std::uint32_t objects;
  // A power of two, with a slot for what is left over at the end of the block.
  std::uint32_t marks_per_block;

  STW_INLINE Mark* marks_of(std::size_t block) const { return marks + block * marks_per_block; }
  // The slot within its block. Multiplying by the reciprocal is a quicker division.
  STW_INLINE std::size_t index_of(std::size_t offset) const {
    return offset % kBlockBytes * reciprocal >> 32;
  }
};

// Kept for each block of a large object.
struct LargeInfo {
  Block first;  // the block in which the object begins
  // The other fields are filled in only for that first block.
  Block blocks;
  std::size_t bytes;                       // of the object, which may end well before its blocks do
  std::atomic<std::size_t> scanned_bytes;  // zero until the object has been cleared
};

// The slot around some address. Its mark says whether there is an object in it.
struct Slot {
  Mark* mark;
  std::size_t offset;
  std::size_t bytes;
  std::size_t scanned_bytes;
};

// Addresses are offsets from base(), below bytes().
class Layout {
 public:
  explicit Layout(std::uint64_t heap_limit);

  char* base() const { return base_; }
  std::size_t bytes() const { return std::size_t{blocks_} << kBlockShift; }
  Block blocks() const { return blocks_; }
  char* address_of(Block block) const { return base_ + (std::size_t{block} << kBlockShift); }
  STW_INLINE std::size_t offset_of(const void* pointer) const {
    return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(base_);
  }

  // Acquire and release: whoever sees a block's kind also sees its marks and its LargeInfo.
  STW_INLINE Kind kind_of(std::size_t block) const {
    return __atomic_load_n(&kinds_[block], __ATOMIC_ACQUIRE);
  }
  void set_kind(Block block, Kind kind) {
    __atomic_store_n(&kinds_[block], kind, __ATOMIC_RELEASE);
  }

  STW_INLINE const Shape& shape_of(Kind kind) const { return shapes_[kind]; }
  LargeInfo& large_info(std::size_t block) const { return large_[block]; }

  STW_INLINE Slot small_slot(Kind kind, std::size_t offset) const {
    const Shape& shape = shape_of(kind);
    const std::size_t index = shape.index_of(offset);
    return {shape.marks_of(offset >> kBlockShift) + index,
            (offset & ~(kBlockBytes - 1)) + index * shape.object_bytes, shape.object_bytes,
            shape.scanned_bytes};
  }
  Slot slot_at(std::size_t offset) const;

 private:
  const Block blocks_;
  char* const base_;
  Kind* const kinds_;
  LargeInfo* const large_;
  Shape shapes_[kLargeKind + 1];
};

// A table of zeroes that takes memory only where it is touched.
template <class T>
T* reserve_table(std::size_t count) {
  return rt::reserve_array<T>(count, "the heap's tables");
}

}  // namespace stw::gc
