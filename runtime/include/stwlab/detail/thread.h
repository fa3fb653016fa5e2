// The part of a thread's state that inline code in a module may touch.
//
// A goroutine can move to another thread at any check, and the compiler assumes that it cannot.
// So every access is one volatile instruction through %fs, and no address is ever kept.
#pragma once

#include <stwlab/detail/attributes.h>

#include <cstddef>
#include <cstdint>

namespace stw::detail {

struct ThreadState {
  void* storage;  // see processor_storage()
  void* thread;   // the runtime's record of this thread; null on a plain one
  std::uint32_t region_depth;
  std::uint8_t unstoppable;
  void* mutator;  // the one that the thread holds, or null
};

// Odd from the request of a stop until its restart.
extern "C" std::uint32_t stw_stop_epoch;

// Stops here if the world is stopping, and yields if the time slice is over.
void reach_safepoint();

STW_INLINE std::intptr_t thread_state_offset() {
  std::intptr_t offset;
  asm("movq stw_thread@gottpoff(%%rip), %0" : "=r"(offset));
  return offset;
}

template <class T, std::size_t kField>
STW_INLINE T load_thread_field() {
  T value;
  asm volatile("mov %%fs:%c2(%1), %0" : "=r"(value) : "r"(thread_state_offset()), "i"(kField));
  return value;
}

template <std::size_t kField, class T>
STW_INLINE void store_thread_field(T value) {
  asm volatile("mov %0, %%fs:%c2(%1)" ::"r"(value), "r"(thread_state_offset()), "i"(kField)
               : "memory");
}

// Between these two calls no signal stops or preempts the goroutine. They do not nest, and the
// code between them has no loop and calls nothing that is checked.
STW_INLINE void begin_unstoppable() {
  store_thread_field<offsetof(ThreadState, unstoppable)>(std::uint8_t{1});
}
STW_INLINE void end_unstoppable() {
  store_thread_field<offsetof(ThreadState, unstoppable)>(std::uint8_t{0});
}

// The collector's storage in the current P. It is ours only while unstoppable or in a Region.
// A thread that holds no P gets read-only zeroes.
STW_INLINE void* processor_storage() {
  return load_thread_field<void*, offsetof(ThreadState, storage)>();
}

STW_INLINE bool stop_requested() {
  return __builtin_expect(__atomic_load_n(&stw_stop_epoch, __ATOMIC_RELAXED) & 1, 0);
}

}  // namespace stw::detail
