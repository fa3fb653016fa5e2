// Looks at a thread of another process. One that has blocked Boehm's signal may have blocked all
// the others too, so only the kernel can say where it is.
#pragma once

#include "lab/watch/timeline.h"

namespace stw::lab {

struct ThreadStatus {
  std::string name;
  bool asleep = false;
  bool runnable = false;  // or running; neither this nor `asleep` if a debugger or Ctrl-Z holds it
  bool masked = false;
};

// Empty if the thread has ended.
std::optional<ThreadStatus> status_of(pid_t thread, int signal);

// This does not disturb the thread. Empty if it woke meanwhile, or if procfs does not say.
std::optional<StackCopy> copy_sleeping_stack(pid_t thread);

// Asks for a running thread to be held, which waitpid then reports. Returns false if the system
// forbids that, or if somebody else is tracing the thread.
bool hold(pid_t thread);

// Lets a held thread go on as if nothing had happened. `status` is from waitpid. Returns where it
// was, if it still had `signal` blocked.
std::optional<StackCopy> copy_stack_and_release(pid_t thread, int status, int signal);

StackCopy copy_of(const watch::ArrivalSample& sample);

// The lines of /proc/PID/maps that an unwinder needs. Empty if the process has ended.
std::string code_mappings(pid_t thread);

}  // namespace stw::lab
