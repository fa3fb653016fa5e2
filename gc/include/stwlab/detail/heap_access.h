// The two steps that are compiled into the program: allocation, and the write barrier.
#pragma once

#include <stwlab/detail/attributes.h>
#include <stwlab/detail/size_class.h>
#include <stwlab/detail/thread.h>

#include <cstddef>
#include <cstdint>

namespace stw::detail {

// Adjacent free objects of one pool, already zeroed. A P's storage begins with one for each pool.
struct Batch {
  char* next;
  char* end;
};

// These two throw std::bad_alloc at the heap limit.
[[gnu::returns_nonnull]] void* allocate_from_new_batch(std::size_t pool);
[[gnu::returns_nonnull]] void* allocate_large(std::size_t bytes, bool scanned);

// Zeroed memory, aligned to a granule. This is a safepoint.
STW_INLINE void* allocate(std::size_t bytes, bool scanned) {
  if (bytes > kMaxSmallBytes) return allocate_large(bytes, scanned);
  const std::size_t pool = pool_of(bytes, scanned);
  begin_unstoppable();
  Batch& batch = static_cast<Batch*>(processor_storage())[pool];
  char* object = batch.next;
  if (__builtin_expect(object == batch.end, 0)) {
    end_unstoppable();
    return allocate_from_new_batch(pool);
  }
  batch.next = object + object_bytes_of(pool);
  // This forces the object's own address into a register. The compiler might otherwise keep only
  // the new `next`, which points past the object, and a stop would then find no root for it.
  asm volatile("" : "+r"(object));
  if (object == nullptr) __builtin_unreachable();
  end_unstoppable();
  if (stop_requested()) reach_safepoint();
  return object;
}

// Set while a collector marks beside the program. It changes only while the world is stopped.
extern "C" bool stw_marking;

[[gnu::cold]] void shade_overwritten(const volatile void* pointer) noexcept;

// The deletion barrier: what was reachable when marking began is marked, even if it is unlinked
// meanwhile. The caller stays unstoppable from here until it has written the slot.
template <class T>
STW_INLINE void before_overwriting(T* const& slot) {
  if (__builtin_expect(__atomic_load_n(&stw_marking, __ATOMIC_RELAXED), 0)) {
    if (T* old = __atomic_load_n(&slot, __ATOMIC_RELAXED)) shade_overwritten(old);
  }
}

}  // namespace stw::detail
