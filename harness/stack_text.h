#pragma once

#include <span>
#include <string>

#include "harness/symbolizer.h"
#include "runtime/scheduler/goroutine.h"

namespace stw::harness {

// The stack of a thread or goroutine that stands still. `g` is null for a plain thread.
Backtrace backtrace_from(const rt::Registers& registers, const rt::Goroutine* g);

// "function  file:line", or the object in place of a file that is not known.
std::string describe(const Frame& frame);

// Each frame on a line of its own, which it begins with a newline.
std::string list_frames(std::span<const Frame> frames);

}  // namespace stw::harness
