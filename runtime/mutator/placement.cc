#include "runtime/mutator/placement.h"

#include <sched.h>

#include "runtime/base/ending.h"

namespace stw::rt {
namespace {

cpu_set_t allowed_cpus;

}  // namespace

void start_placement() {
  if (sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) != 0 && settings.pin) {
    fail_run("cannot pin threads on a machine with more than %d CPUs", CPU_SETSIZE);
  }
}

void bind_to_cpu(MutatorThread& thread, const Mutator& mutator) {
  int cpu = -1;
  for (int left = mutator.id % CPU_COUNT(&allowed_cpus); left >= 0;) {
    if (CPU_ISSET(++cpu, &allowed_cpus)) --left;
  }
  if (thread.bound_cpu.exchange(cpu + 1) == cpu + 1) return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  sched_setaffinity(thread.probe.id(), sizeof only, &only);
}

void leave_shared_cpu() {
  if (settings.pin || settings.program) return;
  const MutatorThread* self = current_thread();
  const int own = self->probe.cpu();
  cpu_set_t free = allowed_cpus;
  bool shared_cpu = false;
  for (const Mutator* mutator : mutators) {
    const MutatorThread* other =
        mutator->is(MutatorState::kRunning) ? mutator->thread.load() : self;
    const int cpu = other == self ? -1 : other->probe.cpu();
    if (cpu < 0) continue;
    shared_cpu |= cpu == own;
    CPU_CLR(cpu, &free);
  }
  cpu_set_t before;
  if (!shared_cpu || CPU_COUNT(&free) == 0 || sched_getaffinity(0, sizeof before, &before) != 0)
    return;
  sched_setaffinity(0, sizeof free, &free);
  sched_setaffinity(0, sizeof before, &before);
}

}  // namespace stw::rt
