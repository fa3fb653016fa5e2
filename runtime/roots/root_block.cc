// Root blocks come in powers of two, from memory that is never unmapped. So a marker can read one
// while a goroutine frees it, and a map of the live ones is all that it needs.
//
// A thread with a P hands a block's pointers to the marker before it changes them. A thread with
// none cannot, and it may run during a stop. It makes its change under a lock that every scan
// takes, and while a snapshot is unfinished it leaves the old pointers for the marker to collect.
#include "runtime/roots/root_block.h"

#include <pthread.h>
#include <stwlab/detail/root_block.h>

#include <bit>
#include <cstring>
#include <mutex>

#include "runtime/base/pool.h"
#include "runtime/base/scan_lock.h"
#include "runtime/mutator/mutator.h"
#include "runtime/roots/block_map.h"
#include "runtime/roots/snapshot.h"

namespace stw::rt {
namespace {

constexpr std::size_t kSmallestBytes = 16;
constexpr std::size_t kLargestBytes = std::size_t{64} << 30;
constexpr std::size_t kSizes = std::bit_width(kLargestBytes / kSmallestBytes);
// A block of this size or more has a mapping of its own, whose pages go back to the OS when it is
// free.
constexpr std::size_t kLargeBytes = std::size_t{64} << 10;
constexpr std::size_t kChunkBytes = std::size_t{4} << 20;
constexpr std::size_t kBytesPerPiece = std::size_t{16} << 10;

constinit BlockMap live_blocks;
std::array<Pool, kSizes> pools;

// Each mutator keeps free blocks of the smallest sizes for itself.
constexpr std::size_t kCachedSizes = 6;
struct alignas(2 * kCacheLineBytes) OwnCaches {
  std::array<Pool::Cache, kCachedSizes> of_size;
};
constinit std::array<OwnCaches, kMaxMutators> own_caches;

SpinLock supply_lock;
// Under supply_lock. The caches are for large blocks, and for threads with no P.
std::array<Pool::Cache, kSizes> common_caches;
std::span<std::byte> chunk_left;

struct SavedWords {
  SavedWords* next;
  std::size_t count;
  std::array<const void*, 510> words;
};

ScanLock scan_lock;
// Under scan_lock: what remains of the snapshot.
struct {
  bool unfinished;
  BlockMap::Walk walk;
  std::span<const std::byte> rest_of_range;
  SavedWords* saved;
} snapshot;

[[gnu::constructor]] void unlock_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    supply_lock.unlock();
    scan_lock.unlock();
  });
}

std::size_t size_class(std::size_t bytes) {
  return bytes <= kSmallestBytes ? 0 : std::bit_width((bytes - 1) / kSmallestBytes);
}

template <class Use>
auto with_cache(std::size_t size, Use use) {
  const Mutator* mutator = current_mutator();
  if (mutator != nullptr && size < kCachedSizes) return use(own_caches[mutator->id].of_size[size]);
  const std::lock_guard guard(supply_lock);
  return use(common_caches[size]);
}

void* carve(std::size_t bytes) {
  if (bytes >= kLargeBytes) return reserve_memory(bytes, "roots");
  const std::lock_guard guard(supply_lock);
  if (chunk_left.size() < bytes + kPageBytes) {
    chunk_left = {static_cast<std::byte*>(reserve_memory(kChunkBytes, "roots")), kChunkBytes};
  }
  // The chunk ends on a page boundary.
  const std::size_t padding = chunk_left.size() % std::min(bytes, kPageBytes);
  void* block = &chunk_left[padding];
  chunk_left = chunk_left.subspan(padding + bytes);
  return block;
}

// Zeroed. Call these two in a Region.
void* take(std::size_t size) {
  void* block = with_cache(size, [&](Pool::Cache& cache) { return pools[size].take(cache); });
  return block == nullptr ? carve(kSmallestBytes << size)
                          : std::memset(block, 0, 2 * sizeof(void*));
}

void give(void* block, std::size_t bytes) {
  const std::size_t size = size_class(bytes);
  if (bytes >= kLargeBytes) {
    release_memory(block, kSmallestBytes << size);
  } else {
    std::memset(block, 0, bytes);
  }
  with_cache(size, [&](Pool::Cache& cache) { pools[size].give(cache, block); });
}

// Under scan_lock.
[[gnu::no_sanitize("address", "thread")]] void save_for_marker(const void* begin,
                                                               std::size_t bytes) {
  for (std::size_t i = 0; i < bytes / sizeof(void*); ++i) {
    const void* word = static_cast<void* const volatile*>(begin)[i];
    if (word == nullptr) continue;
    if (snapshot.saved == nullptr || snapshot.saved->count == snapshot.saved->words.size()) {
      auto* more = static_cast<SavedWords*>(take(size_class(sizeof(SavedWords))));
      more->next = std::exchange(snapshot.saved, more);
    }
    snapshot.saved->words[snapshot.saved->count++] = word;
  }
}

// Calls `change`, which may overwrite these bytes, so that no marker misses what they held.
template <class Change>
void change_roots(const void* begin, std::size_t bytes, Change change) {
  const Region region;
  if (current_mutator() != nullptr) [[likely]] {
    preserve(begin, bytes);
    return change();
  }
  const std::lock_guard guard(scan_lock);
  if (snapshot.unfinished) save_for_marker(begin, bytes);
  change();
}

// Under scan_lock. Whatever is past the first piece is kept for later.
void shade_piece(std::span<const std::byte> range, Shade shade) {
  const std::size_t bytes = std::min(range.size(), kBytesPerPiece);
  shade(range.data(), range.data() + bytes);
  // Only the last range of a card can be this long, so no earlier rest is dropped.
  snapshot.rest_of_range = range.subspan(bytes);
}

}  // namespace

void visit_root_blocks(const WorldStop& /*stop*/, RangeVisitor visit) {
  visit_live_root_blocks(visit);
}

void visit_live_root_blocks(RangeVisitor visit) {
  const std::lock_guard guard(scan_lock);
  live_blocks.visit_all(visit);
}

void begin_root_block_snapshot() {
  const std::lock_guard guard(scan_lock);
  snapshot.unfinished = true;
  snapshot.walk = live_blocks.begin_walk();
}

bool advance_root_block_snapshot(Shade shade) {
  const std::lock_guard guard(scan_lock);
  if (!snapshot.rest_of_range.empty()) {
    shade_piece(snapshot.rest_of_range, shade);
    return true;
  }
  const auto visit = [&](const void* begin, const void* end) {
    shade_piece({static_cast<const std::byte*>(begin), static_cast<const std::byte*>(end)}, shade);
  };
  for (std::size_t bytes = 0; BlockMap::step(snapshot.walk, visit);) {
    bytes += kPageBytes;
    if (bytes >= kBytesPerPiece || !snapshot.rest_of_range.empty()) return true;
  }
  // Every block has been seen, so nothing more needs saving.
  snapshot.unfinished = false;
  SavedWords* saved = snapshot.saved;
  if (saved == nullptr) return false;
  snapshot.saved = saved->next;
  shade(saved->words.data(), saved->words.data() + saved->count);
  give(saved, sizeof(SavedWords));
  return true;
}

}  // namespace stw::rt

namespace stw::detail {

using namespace rt;

void* allocate_root_block(std::size_t bytes) {
  if (bytes > kLargestBytes) throw std::bad_alloc();
  const Region region;
  const std::size_t size = size_class(bytes);
  void* block = take(size);
  // At its full size, so that a marker that races with its reuse never reads a longer one.
  live_blocks.add(block, kSmallestBytes << size);
  return block;
}

void free_root_block(void* block, std::size_t bytes) noexcept {
  change_roots(block, bytes, [&] {
    live_blocks.remove(block);
    give(block, bytes);
  });
}

void assign_root(void* slot, const volatile void* pointer) noexcept {
  change_roots(slot, sizeof(void*), [&] {
    __atomic_store_n(static_cast<const volatile void**>(slot), pointer, __ATOMIC_RELEASE);
  });
}

void preserve_roots(const void* begin, std::size_t bytes) noexcept {
  const Region region;
  if (current_mutator() != nullptr) preserve(begin, bytes);
}

}  // namespace stw::detail
