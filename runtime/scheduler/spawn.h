// The birth and death of goroutines.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/goroutine_table.h"
#include "runtime/scheduler/processor.h"

namespace stw::rt {

// Those of the workload. Exact while none is running.
std::uint64_t live_goroutines();

// A runnable goroutine that is in no queue yet.
Goroutine& create_goroutine(Processor& p, std::string_view name, void (*entry)(void*),
                            const detail::InlineClosure& closure, bool system);

void attach_stack(Goroutine& g, char* top);

// The first function on a goroutine's stack.
[[noreturn]] void run_goroutines();

// Frees the slot of a goroutine that has ended.
void retire(Processor& p, Goroutine& g);

}  // namespace stw::rt
