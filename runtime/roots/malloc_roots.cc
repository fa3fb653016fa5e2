#include "runtime/roots/malloc_roots.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include <cstdlib>
#include <mutex>
#include <new>

#include "runtime/base/scan_lock.h"
#include "runtime/mutator/mutator.h"
#include "runtime/roots/block_map.h"

// A sanitizer's free comes before ours and never calls it, but has this instead.
extern "C" [[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(
    void (*allocated)(const volatile void*, std::size_t), void (*freeing)(const volatile void*));

namespace stw::rt {
namespace {

using detail::Contents;

constinit BlockMap blocks;
// A thread that has no P may run during a stop. So such a thread takes this to free a block, and
// waits while a collector scans: the block may be unmapped, or have been copied to where the scan
// has been.
ScanLock scanning;

std::atomic<bool> pointers_are_cast;
// A replaced operator new may hand out the inside of a block of malloc's.
std::atomic<bool> blocks_have_headers;

[[gnu::noinline]] void remove(const void* block) {
  const Region region;
  if (current_mutator() != nullptr) return blocks.remove(block);
  const std::lock_guard guard(scanning);
  blocks.remove(block);
}

[[gnu::noinline]] void remove_behind_header(const void* block) {
  constexpr std::size_t kLargestHeader = 256;
  const std::size_t bytes = std::min(malloc_usable_size(const_cast<void*>(block)), kLargestHeader);
  for (std::size_t offset = sizeof(void*); offset < bytes; offset += sizeof(void*)) {
    const char* inside = static_cast<const char*>(block) + offset;
    if (blocks.bytes_at(inside) != 0) return remove(inside);
  }
}

// Tries the two functions that the rest of the process calls by these names.
bool is_noticed(const char* allocate_name, const char* free_name) {
  auto* allocate = reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_DEFAULT, allocate_name));
  auto* free = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_DEFAULT, free_name));
  void* block = allocate(sizeof(void*));
  blocks.add(block, sizeof(void*));
  free(block);
  if (blocks.bytes_at(block) == 0) return true;
  remove(block);
  return false;
}

}  // namespace

std::atomic<bool> following_blocks;

const char* start_following_blocks() {
  if (following_blocks.exchange(true)) return nullptr;
  pthread_atfork(nullptr, nullptr, [] { scanning.unlock(); });
  if (__sanitizer_install_malloc_and_free_hooks != nullptr) {
    __sanitizer_install_malloc_and_free_hooks(
        [](const volatile void*, std::size_t) {},
        [](const volatile void* block) { unfollow(const_cast<const void*>(block)); });
  }
  const char* problem = nullptr;
  if (!is_noticed("malloc", "free")) {
    problem =
        "another library's free comes before stwlab's, so blocks that hold heap pointers cannot be "
        "followed; link stwlab before that library, and do not preload it";
  } else if (!is_noticed("_Znwm", "_ZdlPv")) {
    blocks_have_headers = true;
    if (!is_noticed("_Znwm", "_ZdlPv")) {
      problem =
          "operator delete is replaced by one that does not call free, so blocks that hold heap "
          "pointers cannot be followed; replace malloc and free instead, in a library that is "
          "linked after stwlab";
    }
  }
  following_blocks = problem == nullptr;
  return problem;
}

void note_pointer_casts() { pointers_are_cast = true; }

bool may_hold_pointers(Contents contents) {
  return contents == Contents::kPointers ||
         (contents == Contents::kIntegers && pointers_are_cast.load(std::memory_order_relaxed));
}

void* follow(void* block, std::size_t bytes, Contents contents) {
  if (follows_blocks() && may_hold_pointers(contents) && block != nullptr) blocks.add(block, bytes);
  return block;
}

std::size_t followed_bytes(const void* block) {
  return follows_blocks() ? blocks.bytes_at(block) : 0;
}

void unfollow(const void* block) {
  if (!follows_blocks()) return;
  if (blocks.bytes_at(block) != 0) return remove(block);
  if (blocks_have_headers.load(std::memory_order_relaxed)) remove_behind_header(block);
}

void visit_malloc_roots(RangeVisitor visit) {
  if (!follows_blocks()) return;
  const std::lock_guard guard(scanning);
  blocks.visit_all(visit);
}

}  // namespace stw::rt
