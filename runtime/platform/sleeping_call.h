// The syscall in which another thread sleeps. Calls no malloc.
#pragma once

#include <stwlab/runtime/clock.h>
#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>

namespace stw::rt {

struct SleepingCall {
  // Every lock and condition of libc and libstdc++ waits in this way, but for the spin lock.
  bool is_futex_wait() const;
  // These three are about a futex wait.
  std::uintptr_t word() const { return arguments[0]; }
  bool is_private_to_process() const;
  bool has_time_limit() const { return arguments[3] != 0; }

  // Whether it waits for input, a child or a file lock, and has done nothing until that comes. Such
  // a call can be interrupted and made again, and its caller sees no difference.
  bool is_repeatable_io() const;

  long number;
  std::array<std::uintptr_t, 4> arguments;  // the first of its six
  std::uintptr_t stack_pointer;
  std::uintptr_t pc;
};

// Empty if the thread is running, runnable or gone, or if procfs does not say.
std::optional<SleepingCall> sleeping_call_of(pid_t thread);

// Zero if the thread is gone.
Duration cpu_time_of(pid_t thread);

}  // namespace stw::rt
