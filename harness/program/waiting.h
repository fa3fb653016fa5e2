// What the stand-ins of this library share. Each passes a call on to the library that really has
// it, and counts the thread as in a syscall meanwhile, so that no stop waits for it.
#pragma once

#include "runtime/platform/context.h"
#include "runtime/platform/next_symbol.h"
#include "runtime/scheduler/program_waits.h"

namespace stw::harness {

// Calls `call` as a wait, for a function that does nothing else and so may as well spill its
// registers on entry. An exception or a cancellation ends the wait as the stack is unwound.
template <class Call>
[[gnu::always_inline]] inline auto wait_here(const Call& call) {
  // This keeps the arguments on the stack, where a buffer that nothing else points to is a root.
  asm volatile("" : : "m"(call) : "memory");
  const struct Wait {
    [[gnu::always_inline]] ~Wait() {
      if (began) rt::end_waiting();
    }
    bool began;
  } wait{rt::begin_waiting(rt::spill_registers())};
  return call();
}

// The same for a function that often does not wait.
template <class Call>
[[gnu::noinline]] auto wait_in(Call call) {
  return wait_here(call);
}

}  // namespace stw::harness

// Begins the definition of a stand-in. Its body finds the real function as `real_NAME`. The C++
// name differs from the symbol, so that libc's own declaration does not get in the way.
#define STW_PROGRAM_CALL(Returned, name, ...)                                     \
  static constinit stw::rt::NextSymbol<Returned(__VA_ARGS__)> real_##name(#name); \
  Returned stand_in_##name(__VA_ARGS__) asm(#name);                               \
  Returned stand_in_##name(__VA_ARGS__)

// For a function of up to seven integers or pointers that returns one, or nothing. The ABI passes
// those alike whatever their types, and a function ignores the ones that it does not have.
// It goes past the runtime's own stand-in, which has nothing to do for a thread that is waiting.
#define STW_WAITS(name)                                                                       \
  long stand_in_##name(long, long, long, long, long, long, long) asm(#name);                  \
  long stand_in_##name(long a, long b, long c, long d, long e, long f, long g) {              \
    static constinit stw::rt::NextSymbol<decltype(stand_in_##name), stw::rt::After::kRuntime> \
        real(#name);                                                                          \
    return stw::harness::wait_here([=] { return real.get()(a, b, c, d, e, f, g); });          \
  }
