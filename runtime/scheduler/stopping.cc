#include "runtime/scheduler/stopping.h"

#include <stwlab/runtime/cpu_meter.h>

#include "runtime/roots/guests.h"
#include "runtime/scheduler/goroutine_roots.h"
#include "runtime/scheduler/idle.h"
#include "runtime/stop/stopper.h"
#include "runtime/stop/world.h"

namespace stw::rt {

[[gnu::noinline]] void stop_in_place(Machine& m) {
  Goroutine& g = *m.goroutine;
  const int saved_errno = *m.errno_location;  // it may help the collector meanwhile
  g.held_stack_pointer = spill_registers();
  stand_still(*m.processor);
  hand_over_roots(g);
  *m.errno_location = saved_errno;
  g.held_stack_pointer = nullptr;
}

void stop_for_good(void* roots) {
  park_guest_for_good(roots);
  Machine* m = current_machine();
  if (m == nullptr || m->processor == nullptr) return;
  if (m->goroutine != nullptr) m->goroutine->held_stack_pointer = roots;
  abandon_stop_by(*m->processor);
  leave_running(*m->processor, MutatorState::kStopped);
}

[[gnu::noinline]] StopOutcome stop_the_world(StopRequest request,
                                             FunctionRef<void(const WorldStop&)> work) {
  const Region region;
  Machine& m = machine_for("stopping the world");
  Goroutine& g = *m.goroutine;
  const CpuMeter waiting(CpuAccount::kSpinning);
  const Time requested = now();
  if (!claim_world(*m.processor)) {
    stop_in_place(m);
    return StopOutcome::kGaveWay;
  }
  g.held_stack_pointer = spill_registers();
  bool stopped = false;
  on_system_stack([&] {
    Stopper stopper(*settings.policy, m.processor, requested, cpus_are_short());
    stopped = stopper.stop(later(requested, settings.deadline), !request.needs_cpus);
    if (stopped) {
      const HeldGuests guests;
      const CpuMeter collecting(CpuAccount::kCollector);
      stopper.run(work);
    }
    stopper.restart(request.reason);
  });
  release_world(stopped);
  hand_over_roots(g);
  g.held_stack_pointer = nullptr;
  return stopped ? StopOutcome::kDone : StopOutcome::kTimedOut;
}

void WorldStop::run_in_parallel(int helpers, FunctionRef<void(int p)> task) const {
  const SharedWork shared_work(helpers, task);
  // An idle P that is started now stands still at once, and so finds the work.
  for (const Processor& p : processors) helpers -= p.is(MutatorState::kStopped) ? 1 : 0;
  while (helpers > 0 && start_idle_processor(false)) --helpers;
  task(current_processor()->id);
}

}  // namespace stw::rt
