// Code that takes its thread for granted. A goroutine can move to another thread at any check, so
// a function with such code first ties its goroutine to the thread that it is on.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// The pass also refuses calls that make stacks of the program's own.
opt_pass* make_thread_ties_pass();

// Whether the current function finds the address of errno, which belongs to its thread.
bool uses_errno();

}  // namespace stw::plugin
