// The allocators as checked code sees them, through the linker's --wrap, and the free and realloc
// that the whole process sees. The real ones do the work; these say which blocks are roots.
#include "runtime/roots/allocators.h"

#include <cxxabi.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "runtime/platform/next_symbol.h"
#include "runtime/roots/malloc_roots.h"

namespace stw::rt {
namespace {

using detail::Contents;

constinit NextSymbol<void(void*)> next_free("free");
constinit NextSymbol<void*(void*, std::size_t)> next_realloc("realloc");

enum class Lookup { kNotBegun, kUnderWay, kDone };
std::atomic<Lookup> lookup;

// dlsym can call free, for the message of an earlier error. That block is leaked.
[[gnu::constructor(101)]] void find_next_symbols() {
  Lookup expected = Lookup::kNotBegun;
  if (!lookup.compare_exchange_strong(expected, Lookup::kUnderWay)) return;
  next_free.get();
  next_realloc.get();
  lookup = Lookup::kDone;
}

// What a block held in its last life would keep garbage alive until it is overwritten. A larger
// block than this is often fresh from the kernel, and clearing it would take memory.
constexpr std::size_t kMostBytesCleared = std::size_t{128} << 10;

[[gnu::noinline]] void* clear_and_follow(void* block, std::size_t bytes, Contents contents) {
  if (!may_hold_pointers(contents) || block == nullptr) return block;
  if (bytes <= kMostBytesCleared) std::memset(block, 0, bytes);
  return follow(block, bytes, contents);
}

void* fresh(void* block, std::size_t bytes, Contents contents = Contents::kPointers) {
  return follows_blocks() ? clear_and_follow(block, bytes, contents) : block;
}

// The real realloc would leave the pointers, for a moment, in a block that is no root.
void* move_followed(void* old, std::size_t bytes) {
  const std::size_t room = malloc_usable_size(old);
  if (bytes <= followed_bytes(old) && bytes > room / 2) return old;
  void* block = nullptr;
  if (bytes != 0) {
    // With room to spare, growing a little at a time takes linear time.
    const std::size_t wanted = std::max(bytes, bytes > room / 2 ? room + room / 2 : sizeof(void*));
    const std::size_t whole_words = std::max(wanted, (wanted + 7) / 8 * 8);
    block = fresh(std::malloc(whole_words), whole_words);
    if (block == nullptr) return nullptr;
    std::memcpy(block, old, std::min(bytes, room));
  }
  std::free(old);
  return block;
}

class FollowedResource : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    return fresh(std::pmr::new_delete_resource()->allocate(bytes, alignment), bytes);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return &other == this; }
};

// Never destroyed, as containers may outlive every static of ours.
union LastingResource {
  constexpr LastingResource() : resource() {}
  ~LastingResource() {}  // NOLINT(modernize-use-equals-default): that would delete it
  FollowedResource resource;
};
constinit LastingResource lasting;

}  // namespace

std::pmr::memory_resource* followed_resource() { return &lasting.resource; }

}  // namespace stw::rt

using namespace stw::rt;
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

extern "C" {

// The sanitizers have their own of these two, which come first.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void free(void* block) noexcept {
  if (block == nullptr) return;
  if (lookup != Lookup::kDone) [[unlikely]] {
    find_next_symbols();
    if (lookup != Lookup::kDone) return;
  }
  if (follows_blocks()) unfollow(block);
  next_free.get()(block);
}

void* realloc(void* block, size_t bytes) noexcept {
  return followed_bytes(block) != 0 ? move_followed(block, bytes)
                                    : next_realloc.get()(block, bytes);
}
#endif

void* __wrap_malloc(size_t bytes) { return fresh(malloc(bytes), bytes); }

void* __wrap_calloc(size_t count, size_t each) {
  return follow(calloc(count, each), count * each, Contents::kPointers);
}

void* __wrap_realloc(void* block, size_t bytes) {
  if (block == nullptr) return __wrap_malloc(bytes);
  return follows_blocks() ? move_followed(block, bytes) : realloc(block, bytes);
}

void* __wrap_reallocarray(void* block, size_t count, size_t each) {
  size_t bytes = 0;
  return __wrap_realloc(block, __builtin_mul_overflow(count, each, &bytes) ? SIZE_MAX : bytes);
}

void* __wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return fresh(aligned_alloc(alignment, bytes), bytes);
}

void* __wrap_memalign(size_t alignment, size_t bytes) {
  return fresh(memalign(alignment, bytes), bytes);
}

int __wrap_posix_memalign(void** block, size_t alignment, size_t bytes) {
  const int error = posix_memalign(block, alignment, bytes);
  if (error == 0) fresh(*block, bytes);
  return error;
}

// `name` is how the Itanium ABI spells the operator.
#define STW_WRAP_NEW(name, allocate)                                                         \
  void* __wrap__Z##name##m(size_t bytes) { return fresh(allocate(bytes), bytes); }           \
  void* __wrap__Z##name##mRKSt9nothrow_t(size_t bytes, const nothrow_t& tag) {               \
    return fresh(allocate(bytes, tag), bytes);                                               \
  }                                                                                          \
  void* __wrap__Z##name##mSt11align_val_t(size_t bytes, align_val_t alignment) {             \
    return fresh(allocate(bytes, alignment), bytes);                                         \
  }                                                                                          \
  void* __wrap__Z##name##mSt11align_val_tRKSt9nothrow_t(size_t bytes, align_val_t alignment, \
                                                        const nothrow_t& tag) {              \
    return fresh(allocate(bytes, alignment, tag), bytes);                                    \
  }                                                                                          \
  void* stw_integers_Z##name##m(size_t bytes) {                                              \
    return fresh(allocate(bytes), bytes, Contents::kIntegers);                               \
  }
STW_WRAP_NEW(nw, ::operator new)
STW_WRAP_NEW(na, ::operator new[])

// libstdc++ puts its __cxa_refcounted_exception first in the block, and frees the two together.
void* __wrap___cxa_allocate_exception(size_t bytes) noexcept {
  constexpr size_t kHeaderBytes = 128;
  void* exception = abi::__cxa_allocate_exception(bytes);
  follow(static_cast<char*>(exception) - kHeaderBytes, kHeaderBytes + bytes, Contents::kPointers);
  return exception;
}

// This is std::pmr::new_delete_resource(), whose own calls of operator new are inside libstdc++.
std::pmr::memory_resource* __wrap__ZNSt3pmr19new_delete_resourceEv() { return followed_resource(); }
}
