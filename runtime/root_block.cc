// Root blocks come from one arena, in powers of two. A free block holds zeroes and the pool's
// links, so a collector scans the whole arena as one range, with no list to walk or lock.
#include <stwlab/detail/root_block.h>

#include <bit>
#include <cstring>
#include <mutex>

#include "runtime/machine.h"
#include "runtime/roots.h"

namespace stw::rt {
namespace {

constexpr std::size_t kSmallestBytes = 16;
constexpr std::size_t kArenaBytes = std::size_t{64} << 30;
constexpr std::size_t kSizes = std::bit_width(kArenaBytes / kSmallestBytes);
constexpr std::size_t kReleasedBytes = std::size_t{64} << 10;

std::array<Pool, kSizes> pools;
SpinLock lock;
// Under lock: for large blocks, and for threads with no P.
std::array<Pool::Cache, kSizes> common_caches;
std::atomic<std::byte*> arena;        // written under lock
std::atomic<std::size_t> arena_used;  // written under lock

std::size_t size_class(std::size_t bytes) {
  return bytes <= kSmallestBytes ? 0 : std::bit_width((bytes - 1) / kSmallestBytes);
}

template <class Use>
auto with_cache(std::size_t size, Use use) {
  Processor* p = current_processor();
  if (p != nullptr && size < kCachedRootBlockSizes) return use(p->root_blocks[size]);
  const std::lock_guard guard(lock);
  return use(common_caches[size]);
}

void* carve(std::size_t bytes) {
  const std::lock_guard guard(lock);
  if (arena.load() == nullptr)
    arena.store(static_cast<std::byte*>(reserve_memory(kArenaBytes, "roots")));
  const std::size_t alignment = std::min(bytes, kPageBytes);
  const std::size_t offset = (arena_used.load() + alignment - 1) / alignment * alignment;
  if (bytes > kArenaBytes - offset) return nullptr;
  arena_used.store(offset + bytes, std::memory_order_release);
  return arena.load() + offset;
}

void* allocate(std::size_t size) {
  const Region region;
  void* block = with_cache(size, [&](Pool::Cache& cache) { return pools[size].take(cache); });
  return block == nullptr ? carve(kSmallestBytes << size)
                          : std::memset(block, 0, 2 * sizeof(void*));
}

}  // namespace

std::span<const std::byte> root_arena() {
  const std::size_t used = arena_used.load(std::memory_order_acquire);
  return {arena.load(), used};
}

}  // namespace stw::rt

namespace stw::detail {

void* allocate_root_block(std::size_t bytes) {
  void* block = bytes > rt::kArenaBytes ? nullptr : rt::allocate(rt::size_class(bytes));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void free_root_block(void* block, std::size_t bytes) noexcept {
  using namespace rt;
  const Region region;
  if (current_processor() != nullptr) {
    preserve(block, bytes);
  } else if (root_snapshot.shade.load() != nullptr) {
    return;  // only a thread with a P can hand the contents over, so they stay where they are
  }
  const std::size_t size = size_class(bytes);
  if (bytes >= kReleasedBytes) {
    release_memory(block, kSmallestBytes << size);
  } else {
    std::memset(block, 0, bytes);
  }
  with_cache(size, [&](Pool::Cache& cache) { pools[size].give(cache, block); });
}

void preserve_roots(const void* begin, std::size_t bytes) noexcept {
  const rt::Region region;
  if (rt::current_processor() != nullptr) rt::preserve(begin, bytes);
}

}  // namespace stw::detail
