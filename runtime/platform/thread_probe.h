// What the kernel says of another thread of this process. Calls no malloc.
#pragma once

#include <stwlab/runtime/clock.h>
#include <sys/types.h>

#include <ctime>
#include <optional>

#include "runtime/platform/registers.h"

namespace stw::rt {

class ThreadProbe {
 public:
  void attach_to_this_thread();

  pid_t id() const { return id_; }
  Duration cpu_time() const;
  // False where the CPU clock moves only in ticks, as under gVisor.
  bool has_fine_clock() const { return has_fine_clock_; }
  // Where it last ran in user mode. Negative if the kernel does not say.
  int cpu() const { return static_cast<int>(__atomic_load_n(cpu_, __ATOMIC_RELAXED)); }

  // Empty if the thread is running or runnable. The registers are the stack pointer and the
  // program counter, where procfs shows them.
  std::optional<Registers> asleep_at() const;

 private:
  pid_t id_;
  bool has_fine_clock_;
  const std::uint32_t* cpu_;
};

}  // namespace stw::rt
