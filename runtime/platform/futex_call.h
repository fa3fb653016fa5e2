// Whether another thread of this process sleeps on a futex, as it does in every lock and condition
// of libc and libstdc++ but the spin lock. Calls no malloc.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "runtime/clock.h"

namespace stw::rt {

// A syscall in which a thread is asleep.
struct SleepingCall {
  bool is_futex_wait() const;
  // These are about a futex wait.
  bool has_time_limit() const { return fourth_argument != 0; }
  bool is_private_to_process() const;
  std::uintptr_t word() const { return first_argument; }

  long number;
  std::uintptr_t first_argument;
  std::uintptr_t second_argument;
  std::uintptr_t fourth_argument;
  std::uintptr_t stack_pointer;
  std::uintptr_t pc;
};

// Empty if the thread is running, runnable or gone, or if procfs does not say.
std::optional<SleepingCall> sleeping_call_of(pid_t thread);

// Zero if the thread is gone.
Duration cpu_time_of(pid_t thread);

}  // namespace stw::rt
