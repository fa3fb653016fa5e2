// Ways of writing over a pointer that pass by Ptr's assignment. The plug-in and the linker send
// them here, so that a collector that is marking beside the program still sees the old pointers.
#include <stwlab/detail/root_block.h>
#include <stwlab/runtime/region.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "runtime/roots/malloc_roots.h"
#include "runtime/roots/snapshot.h"

namespace stw::rt {
namespace {

constexpr std::size_t kWordBytes = sizeof(void*);
// A stop waits for one piece.
constexpr std::size_t kPieceBytes = 4096;

void preserve_words_around(const void* begin, std::size_t bytes) {
  const std::size_t before = reinterpret_cast<std::uintptr_t>(begin) % kWordBytes;
  detail::preserve_roots(static_cast<const char*>(begin) - before, before + bytes + kWordBytes - 1);
}

// Calls `write(offset, length)` for each piece, with no stop between it and the piece's barrier.
template <class Write>
void* overwrite(void* target, std::size_t bytes, bool backwards, Write write) {
  for (std::size_t done = 0; done < bytes; done += kPieceBytes) {
    const std::size_t length = std::min(kPieceBytes, bytes - done);
    const std::size_t offset = backwards ? bytes - done - length : done;
    const Region region;
    preserve_words_around(static_cast<char*>(target) + offset, length);
    write(offset, length);
  }
  return target;
}

// Checked code runs in a Region only as a signal handler that has interrupted the runtime, perhaps
// in the middle of marking. The marker must not be entered again.
bool in_runtime_work() { return region_depth() != 0; }

bool is_marking() {
  return root_snapshot.shade_overwritten.load(std::memory_order_relaxed) != nullptr;
}

// No stop holds a goroutine in the runtime's code, so marking neither begins nor ends between this
// and the caller's store.
void preserve_if_marking(std::uintptr_t old) {
  if (!is_marking() || in_runtime_work()) return;
  detail::preserve_roots(&old, sizeof(old));
}

// qsort moves the elements through a buffer of libc's, so a copy keeps what they point to.
template <class Sort>
void sort_beside_copy(void* elements, std::size_t count, std::size_t each, Sort sort) {
  const std::size_t bytes = count * each;
  if (!follows_blocks() || each % kWordBytes != 0 || bytes == 0) return sort();
  const auto free = [](void* block) { ::operator delete(block); };
  const std::unique_ptr<void, decltype(free)> copy(::operator new(bytes), free);
  std::memcpy(follow(copy.get(), bytes, detail::Contents::kPointers), elements, bytes);
  overwrite(elements, bytes, false, [](std::size_t, std::size_t) {});
  sort();
}

}  // namespace
}  // namespace stw::rt

using namespace stw::rt;
using std::size_t;

extern "C" {

void* stw_move_over_pointers(void* target, const void* source, size_t bytes) {
  return overwrite(target, bytes, target > source, [&](size_t offset, size_t length) {
    std::memmove(static_cast<char*>(target) + offset, static_cast<const char*>(source) + offset,
                 length);
  });
}

void* stw_set_over_pointers(void* target, int value, size_t bytes) {
  return overwrite(target, bytes, false, [&](size_t offset, size_t length) {
    std::memset(static_cast<char*>(target) + offset, value, length);
  });
}

// Before a placement new. Marking that begins during the constructor finds the old pointers in
// `saved`, which is on the caller's stack.
[[gnu::no_sanitize("address", "thread")]] void stw_save_pointers(void** saved, void* const* target,
                                                                 size_t bytes) {
  for (size_t i = 0; i < bytes / kWordBytes; ++i) {
    saved[i] = static_cast<void* const volatile*>(target)[i];
  }
  stw::detail::preserve_roots(saved, bytes);
}

// The barrier for raw stores, from runtime/plugin/barrier.cc.
void stw_preserve_pointer(const void* old) {
  if (!in_runtime_work()) stw::detail::preserve_roots(&old, sizeof(old));
}

void stw_preserve_words(void* target, size_t bytes) {
  if (!in_runtime_work()) overwrite(target, bytes, false, [](size_t, size_t) {});
}

// It ends in libc's own memmove, so a long move holds up a stop just as it would with no barrier.
void* stw_move_untyped(void* target, const void* source, size_t bytes) {
  if (is_marking()) stw_preserve_words(target, bytes);
  return std::memmove(target, source, bytes);
}

std::uintptr_t stw_exchange_pointer(std::uintptr_t* target, std::uintptr_t value) {
  const std::uintptr_t old = __atomic_exchange_n(target, value, __ATOMIC_SEQ_CST);
  preserve_if_marking(old);
  return old;
}

void stw_store_pointer(std::uintptr_t* target, std::uintptr_t value, int order) {
  preserve_if_marking(__atomic_load_n(target, __ATOMIC_RELAXED));
  if (order == __ATOMIC_SEQ_CST) {
    __atomic_store_n(target, value, __ATOMIC_SEQ_CST);
  } else {
    __atomic_store_n(target, value, __ATOMIC_RELEASE);
  }
}

void __wrap_qsort(void* elements, size_t count, size_t each,
                  int (*compare)(const void*, const void*)) {
  sort_beside_copy(elements, count, each, [&] { qsort(elements, count, each, compare); });
}

void __wrap_qsort_r(void* elements, size_t count, size_t each,
                    int (*compare)(const void*, const void*, void*), void* argument) {
  sort_beside_copy(elements, count, each,
                   [&] { qsort_r(elements, count, each, compare, argument); });
}
}
