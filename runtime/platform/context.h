// Stacks that a thread can leave and come back to.
#pragma once

#include <stwlab/detail/function_ref.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "runtime/platform/registers.h"

extern "C" void stw_switch_stack(std::atomic<void*>* save, void* resume);

namespace stw::rt {

class Context {
 public:
  // Makes this context run `entry` on an empty stack. `entry` first calls finish_first_switch().
  void prepare(void* stack_base, void* stack_top, void (*entry)());
  // Gives new contexts the floating-point modes of the caller, as a new thread would have them.
  static void take_initial_modes_from_this_thread();
  // Makes this context stand for the calling thread's own stack.
  void adopt_thread();
  // Takes over the stack that `other` is running on, with the floating-point modes of a new one.
  void inherit(const Context& other);

  // Null while a thread is on the stack. Acquire: pairs with the store in stw_switch_stack.
  void* saved_stack_pointer() const { return saved_.load(std::memory_order_acquire); }
  Registers saved_registers() const;

  // `next` must be saved. Returns when somebody switches back, perhaps on another thread.
  void switch_to(Context& next) {
    void* resume = next.saved_.load(std::memory_order_relaxed);
    next.saved_.store(nullptr, std::memory_order_relaxed);
    announce_switch(next);
    stw_switch_stack(&saved_, resume);
    finish_first_switch();
  }

  // Leaves the stack for good. Nothing is written to this context, which may be in use again.
  [[noreturn]] static void abandon_for(Context& next);

  // Runs `call` on this context's stack, below what is saved there.
  void borrow(const Context& current, detail::FunctionRef<void()> call) const;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  static void finish_first_switch();

 private:
  static void announce_switch(const Context& next);

  std::atomic<void*> saved_;
  struct {
    const void* stack_base;
    std::size_t stack_bytes;
    void* tsan;
  } fiber_;
#else
  static void finish_first_switch() {}

 private:
  static void announce_switch(const Context& /*next*/) {}

  std::atomic<void*> saved_;
#endif
};

// Pushes the callee-saved registers in the calling function's prologue, and gives an address
// below them. From there up, the stack holds every pointer that the callers have.
[[gnu::always_inline]] inline void* spill_registers() {
  __builtin_unwind_init();
  void* stack_pointer;
  asm volatile("movq %%rsp, %0" : "=r"(stack_pointer) : "r"(__builtin_frame_address(0)) : "memory");
  return stack_pointer;
}

}  // namespace stw::rt
