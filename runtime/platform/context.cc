#include "runtime/platform/context.h"

#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/tsan_interface.h>

extern "C" {
void stw_begin_stack();
void stw_call_on_stack(void* argument, void (*function)(void*), void* top);
}

namespace stw::rt {
namespace {

struct SavedFrame {
  std::uint32_t mxcsr;
  std::uint16_t x87_control;
  std::uintptr_t r15, r14, r13, r12, rbx, rbp, rip;
};

// Set before the first goroutine starts.
std::uint32_t initial_mxcsr;
std::uint16_t initial_x87_control;

#ifdef __SANITIZE_THREAD__
// A fiber cannot destroy itself, so the next switch on its thread does.
thread_local void* abandoned_fiber = nullptr;
#endif

}  // namespace

void Context::prepare([[maybe_unused]] void* stack_base, void* stack_top, void (*entry)()) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  fiber_ = {
      stack_base,
      static_cast<std::size_t>(static_cast<char*>(stack_top) - static_cast<char*>(stack_base)),
      nullptr};
#endif
#ifdef __SANITIZE_THREAD__
  fiber_.tsan = __tsan_create_fiber(0);
#endif
  // The last frames of the goroutine that had this stack never returned.
  constexpr std::size_t kAbandonedBytes = 4096;
  ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stack_top) - kAbandonedBytes, kAbandonedBytes);
  auto* frame = static_cast<SavedFrame*>(stack_top) - 1;
  *frame = {};
  frame->mxcsr = initial_mxcsr;
  frame->x87_control = initial_x87_control;
  frame->rbx = reinterpret_cast<std::uintptr_t>(entry);
  frame->rip = reinterpret_cast<std::uintptr_t>(stw_begin_stack);
  saved_.store(frame, std::memory_order_relaxed);
}

void Context::inherit([[maybe_unused]] const Context& other) {
  saved_.store(nullptr, std::memory_order_relaxed);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  fiber_ = other.fiber_;
#endif
  if (__builtin_ia32_stmxcsr() != initial_mxcsr) __builtin_ia32_ldmxcsr(initial_mxcsr);
  std::uint16_t x87_control;
  asm volatile("fnstcw %0" : "=m"(x87_control));
  if (x87_control != initial_x87_control) asm volatile("fldcw %0" ::"m"(initial_x87_control));
}

void Context::take_initial_modes_from_this_thread() {
  constexpr std::uint32_t kRaisedExceptions = 0x3f;
  initial_mxcsr = __builtin_ia32_stmxcsr() & ~kRaisedExceptions;
  asm volatile("fnstcw %0" : "=m"(initial_x87_control));
}

void Context::adopt_thread() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  pthread_attr_t attributes;
  void* base;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &base, &fiber_.stack_bytes);
  pthread_attr_destroy(&attributes);
  fiber_.stack_base = base;
#endif
#ifdef __SANITIZE_THREAD__
  fiber_.tsan = __tsan_get_current_fiber();
#endif
}

Registers Context::saved_registers() const {
  const auto* frame = static_cast<const SavedFrame*>(saved_stack_pointer());
  Registers registers;
  registers.set(Registers::kRbx, frame->rbx);
  registers.set(Registers::kRbp, frame->rbp);
  registers.set(Registers::kRsp, reinterpret_cast<std::uintptr_t>(frame + 1));
  registers.set(Registers::kRip, frame->rip);
  return registers;
}

void Context::abandon_for(Context& next) {
#ifdef __SANITIZE_THREAD__
  abandoned_fiber = __tsan_get_current_fiber();
#endif
  Context unused;
  unused.switch_to(next);
  __builtin_unreachable();
}

void Context::borrow([[maybe_unused]] const Context& current,
                     detail::FunctionRef<void()> call) const {
#ifdef __SANITIZE_ADDRESS__
  const auto announced = [&, inner = call] {
    finish_first_switch();
    inner();
    announce_switch(current);
  };
  call = announced;
  announce_switch(*this);
#endif
  stw_call_on_stack(
      &call, [](void* erased) { (*static_cast<detail::FunctionRef<void()>*>(erased))(); },
      saved_stack_pointer());
#ifdef __SANITIZE_ADDRESS__
  finish_first_switch();
#endif
}

#ifdef __SANITIZE_ADDRESS__
// No fake stack is handed over: they would hide roots, so the build turns them off.
void Context::announce_switch(const Context& next) {
  __sanitizer_start_switch_fiber(nullptr, next.fiber_.stack_base, next.fiber_.stack_bytes);
}

void Context::finish_first_switch() { __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr); }
#endif

#ifdef __SANITIZE_THREAD__
// Not instrumented: it would enter on one fiber and return on another.
[[gnu::no_sanitize_thread]] void Context::announce_switch(const Context& next) {
  __tsan_switch_to_fiber(next.fiber_.tsan, 0);
}

[[gnu::no_sanitize_thread, gnu::noinline]] void Context::finish_first_switch() {
  if (abandoned_fiber != nullptr) __tsan_destroy_fiber(abandoned_fiber);
  abandoned_fiber = nullptr;
}
#endif

}  // namespace stw::rt
