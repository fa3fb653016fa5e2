// The stack guard: the word that every check compares the stack pointer with.
#pragma once

#include <stwlab/detail/check_abi.h>

#include <cstdint>

namespace stw::rt {

// To store this in a guard is to trip it: it lies above every real stack pointer, so the next check
// fails. Go uses the same value.
inline constexpr auto kStackPreempt = static_cast<std::uintptr_t>(-1314);

inline constexpr std::uintptr_t kGuardOffset = STW_GUARD_OFFSET;

inline std::uintptr_t load_guard() {
  std::uintptr_t guard;
  asm volatile("movq %%fs:%c1, %0" : "=r"(guard) : "i"(kGuardOffset));
  return guard;
}

inline void store_guard(std::uintptr_t guard) {
  asm volatile("movq %0, %%fs:%c1" ::"r"(guard), "i"(kGuardOffset) : "memory");
}

// Where other threads find this thread's guard.
inline std::uintptr_t* guard_address() {
  std::uintptr_t control_block;
  asm volatile("movq %%fs:0, %0" : "=r"(control_block));
  return reinterpret_cast<std::uintptr_t*>(control_block + kGuardOffset);
}

}  // namespace stw::rt
