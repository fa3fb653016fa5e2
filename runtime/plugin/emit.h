// The instructions of a check. runtime/platform holds the other side: stw_morestack, and the
// fault handler for the polls that fault.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

enum class Check {
  kGuard,   // Compares the stack pointer with the guard.
  kPage,    // Reads the polling page.
  kThread,  // Reads through the thread's poll word.
  kReturn,  // Tests whether that word is armed.
};

// Puts a check at the start of `block`, which keeps its PHIs and incoming edges.
void emit_check(Check check, basic_block block, location_t where);

// Tells the unwind tables that each slow path moves the stack pointer. Runs on the final RTL.
void describe_slow_paths();

}  // namespace stw::plugin
