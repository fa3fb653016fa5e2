// A set of blocks anywhere in memory, which can be walked in time that follows its present size.
//
// Each word of address space has a byte, which holds the length of the block that starts there.
// Above those are two levels of flags, for *cards* and for *groups* of cards, that say where blocks
// may be. No two blocks share a byte, so adding or removing one takes plain stores and no lock.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace stw::rt {

// Any thread may call anything at any time. A walk sees each block that is there all through it.
// It is for the caller to keep a block readable while a walk may be visiting it.
class BlockMap {
  struct Leaf;

 public:
  // `begin` is word-aligned. Bytes after the last whole word are left out.
  void add(const void* begin, std::size_t bytes);
  void remove(const void* begin);
  // Zero unless a block starts there.
  std::size_t bytes_at(const void* begin) const;

  struct Walk {
    Leaf* leaf = nullptr;
    std::size_t card = 0;
  };
  Walk begin_walk() const { return {leaves_.load(std::memory_order_acquire), 0}; }
  // Visits the blocks that start in the next card. Blocks that lie within a few words of each other
  // come as one range. Returns false, having visited nothing, at the end.
  static bool step(Walk& walk, RangeVisitor visit);

  void visit_all(RangeVisitor visit) const {
    for (Walk walk = begin_walk(); step(walk, visit);) {
    }
  }

 private:
  static constexpr int kAddressBits = 47;
  static constexpr int kLeafBits = 26;

  static std::size_t leaf_index(const void* address) {
    return (reinterpret_cast<std::uintptr_t>(address) >> kLeafBits) % kLeaves;
  }
  Leaf* leaf_of(const void* address) const {
    return __atomic_load_n(&table_[leaf_index(address)], __ATOMIC_ACQUIRE);
  }
  Leaf* create_leaf(const void* address);

  static constexpr std::size_t kLeaves = std::size_t{1} << (kAddressBits - kLeafBits);
  // Read and written atomically. So many std::atomics are too much for a constant initialiser.
  std::array<Leaf*, kLeaves> table_{};
  std::atomic<Leaf*> leaves_{};  // the same, as a list
};

}  // namespace stw::rt
