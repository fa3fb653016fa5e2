// The stack pointer with which a thread goes on after a jump.
#pragma once

#include <ucontext.h>

#include <bit>
#include <csetjmp>
#include <cstdint>

namespace stw::rt {

// glibc keeps it scrambled, with a secret from the thread's control block.
inline const void* stack_pointer_in(const std::jmp_buf target) {
  constexpr int kSlot = 6;
  constexpr int kRotation = 17;
  std::uintptr_t secret;
  asm("movq %%fs:0x30, %0" : "=r"(secret));
  const auto scrambled = static_cast<std::uintptr_t>(target->__jmpbuf[kSlot]);
  return reinterpret_cast<const void*>(std::rotr(scrambled, kRotation) ^ secret);
}

inline const void* stack_pointer_in(const ucontext_t* target) {
  return reinterpret_cast<const void*>(target->uc_mcontext.gregs[REG_RSP]);
}

}  // namespace stw::rt
