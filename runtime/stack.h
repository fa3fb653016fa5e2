// Goroutine stacks: flat, lazily committed, and never moved.
//
//   base                                                                          top
//   | guard page | reserve for unchecked code | ... not yet used ... guard | in use |
#pragma once

#include <cstdint>

#include "runtime/goroutine.h"
#include "runtime/processor.h"

namespace stw::rt {

inline constexpr std::size_t kMinStackBytes = std::size_t{256} << 10;

// Returns the top of a free stack.
char* take_stack(Processor& p);
// The caller may be running on it, as long as it leaves before `p` takes another.
void give_stack(Processor& p, char* top);

char* stack_base(char* top);
std::uintptr_t initial_guard(const char* top);

// Lowers g.guard past `stack_pointer`, or fails the run at the limit.
void grow_stack(Goroutine& g, std::uintptr_t stack_pointer);
// Gives back the pages that `g` grew into.
void shrink_stack(const Goroutine& g);

bool is_guard_page(const Goroutine& g, const void* address);
[[noreturn]] void fail_stack_overflow();

}  // namespace stw::rt
