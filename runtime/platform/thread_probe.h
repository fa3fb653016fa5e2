// What the kernel says of another thread of this process. Calls no malloc.
#pragma once

#include <sys/types.h>

#include <ctime>
#include <optional>

#include "runtime/clock.h"
#include "runtime/platform/registers.h"

namespace stw::rt {

class ThreadProbe {
 public:
  void attach_to_this_thread();

  pid_t id() const { return id_; }
  Duration cpu_time() const;
  // Where it last ran in user mode. Negative if the kernel does not say.
  int cpu() const { return static_cast<int>(__atomic_load_n(cpu_, __ATOMIC_RELAXED)); }

  // Empty if the thread is running or runnable. The registers are the stack pointer and the
  // program counter, where procfs shows them.
  std::optional<Registers> asleep_at() const;

 private:
  pid_t id_;
  clockid_t clock_;
  const std::uint32_t* cpu_;
};

}  // namespace stw::rt
