// Goroutine stacks: flat, lazily committed, and never moved.
//
//   base                                                                          top
//   | guard page | reserve for unchecked code | ... not yet used ... guard | in use |
#pragma once

#include <array>
#include <cstdint>

#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/processor.h"
#include "runtime/scheduler/stack_store.h"

namespace stw::rt {

inline constexpr std::size_t kMinStackBytes = std::size_t{256} << 10;

// Returns the top of a free stack.
char* take_stack(Processor& p);
// The caller may be running on it, as long as it leaves before `p` takes another.
void give_stack(Processor& p, char* top);

// For the supervisor. Gives back to the OS a few of the stacks that have long been free, and
// returns when to call it next. It wakes the supervisor when there is more to do.
Time release_spare_stacks();

char* stack_base(char* top);
// The same for any goroutine that has a stack, which may be that of a program's thread.
const char* stack_base(const Goroutine& g);
std::uintptr_t initial_guard(const char* top);

// Lowers g.guard past `stack_pointer`, or fails the run at the limit.
void grow_stack(Goroutine& g, std::uintptr_t stack_pointer);
// Gives back the pages that `g` grew into.
void shrink_stack(const Goroutine& g);

// Whether a fault of `g` at `address` comes from overflowing its stack.
bool is_guard_page(const Goroutine& g, const void* address);

void check_open_guard(const Goroutine& g);

// Fails the run if `g`, which is about to leave its P, has run through an open guard page.
inline void check_stack(const Goroutine& g) {
  if (some_guard_is_open.load(std::memory_order_relaxed)) [[unlikely]]
    check_open_guard(g);
}

// One that has done so and has not been checked since, or null. A signal handler may call it.
const Goroutine* overflowed_goroutine();

std::array<char, 256> describe_overflow(const Goroutine& g);
[[noreturn]] void fail_stack_overflow(const Goroutine& g);
// Of the calling goroutine.
[[noreturn]] void fail_stack_overflow();

}  // namespace stw::rt
