#include "runtime/scheduler/program_waits.h"

#include "runtime/base/torture.h"
#include "runtime/observe/trace.h"

namespace stw::rt {

void observe_start_of_wait(Machine& m, Processor& p) {
  if (settings.trace) m.waiting_since = trace_departure(p);
  torture();
}

void observe_end_of_wait(Machine& m, Processor& p) {
  if (settings.trace) trace_syscall(p, *m.goroutine, m.waiting_since);
  const int saved_errno = *m.errno_location;
  torture();
  *m.errno_location = saved_errno;
}

void resume_after_wait(Machine& m, Processor& p) {
  const int saved_errno = *m.errno_location;  // it may help the collector while it stands still
  stand_still_if_stopping(p);
  if (settings.trace) trace_switch(p);
  *m.errno_location = saved_errno;
}

void prepare_to_jump(const void* stack_pointer) {
  const Goroutine* g = current_goroutine();
  if (g == nullptr || !g->adopted) return;
  // What the handler has interrupted can be neither finished nor undone from here.
  if (in_runtime()) {
    fail_run("%s jumps out of a signal handler that has interrupted stwlab's own code",
             describe_caller().data());
  }
  // A jump within a handler ends below the frame that began the wait.
  if (stack_pointer > g->held_stack_pointer && stack_pointer <= g->stack_top) end_waiting();
}

}  // namespace stw::rt
