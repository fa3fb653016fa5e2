// The address space of stacks, and their guard pages. stack.cc keeps the stacks that are in demand,
// and comes here only for more, or to give memory back.
//
// Linux has guard pages that cost nothing from 6.13. Before that, each one splits a mapping in
// three, and a process may have only some 65,000 mappings. So there most stacks past the 8,192nd
// have an open guard page: nothing uses it, and a word in it that is not zero shows an overflow.
#pragma once

#include <stwlab/runtime/memory.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/base/settings.h"

namespace stw::rt {

// The odd page spreads the tops over the TLB's sets, and has all but a few guard pages share a
// page table with the neighbour's top.
inline std::size_t stack_stride() { return settings.stack_size + kPageBytes; }

struct NewStack {
  char* base;  // of its guard page
  std::uint32_t number;
  bool guard_is_open;
};

// The lowest-numbered stack that is not in use. It holds zeroes.
NewStack new_stack();
// Gives the memory of these stacks back to the OS. For one thread only, which no stop waits for.
void discard_stacks(std::span<std::uint32_t> numbers);

// Whether any stack has had an open guard page.
STW_INTERNAL extern std::atomic<bool> some_guard_is_open;

}  // namespace stw::rt
