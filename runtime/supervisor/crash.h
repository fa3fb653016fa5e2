// A fatal signal. The thread that took it may be out of stack, or inside malloc, so a thread that
// is kept for the purpose works out the report. The process then dies of that same signal.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>

#include "runtime/platform/registers.h"
#include "runtime/scheduler/goroutine.h"

namespace stw::rt {

struct Crash {
  int signal;
  bool is_bad_access;  // an instruction could not reach memory
  // Of that memory. The CPU does not say if it lies outside the address space.
  std::optional<std::uintptr_t> address;
  Registers registers;
  const Goroutine* goroutine;  // null on other threads
};

// Has `report` called for the first crash, after a line that names the signal and the goroutine.
void start_crash_reporter(void (*report)(const Crash&));

// For the signal handler.
[[noreturn]] void crash(const siginfo_t& info, const Interrupted& interrupted);

// Never returns if a thread has crashed: the run must not seem to have ended in any other way.
void give_way_to_crash();

}  // namespace stw::rt
