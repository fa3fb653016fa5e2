#include "runtime/supervisor/supervisor.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <system_error>
#include <thread>

#include "runtime/base/bells.h"
#include "runtime/base/forked_child.h"
#include "runtime/mutator/placement.h"
#include "runtime/observe/trace.h"
#include "runtime/scheduler/goroutine_roots.h"
#include "runtime/scheduler/idle.h"
#include "runtime/scheduler/poller.h"
#include "runtime/scheduler/spawn.h"
#include "runtime/scheduler/stack.h"
#include "runtime/scheduler/stopping.h"
#include "runtime/supervisor/crash.h"
#include "runtime/supervisor/deadlock_watch.h"
#include "runtime/supervisor/freeze.h"
#include "runtime/supervisor/handlers.h"
#include "runtime/supervisor/sysmon.h"

namespace stw::rt {
namespace {

using std::chrono::seconds;

std::atomic<Time> time_limit;

// glibc reserves 64 MiB for each thread that calls malloc, up to eight times for each CPU.
void fit_malloc_to_address_space() {
  constexpr rlim_t kBytesForEachArena = rlim_t{512} << 20;  // so that they take an eighth at most
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  const rlim_t usual = 8 * static_cast<rlim_t>(settings.usable_cpus);
  mallopt(M_ARENA_MAX,
          static_cast<int>(std::clamp<rlim_t>(limit.rlim_cur / kBytesForEachArena, 2, usual)));
}

void start_main(detail::FunctionRef<void()> main) {
  Processor& p = processors[0];
  p.queue.push(create_goroutine(p, "main", detail::call_closure<decltype(main)>,
                                detail::make_closure(main), false));
  shared.spinning.fetch_add(1);
  create_machine(&p);
}

}  // namespace

const Ending& supervise(const Settings& chosen, Time limit, detail::FunctionRef<void()> main,
                        detail::FunctionRef<void()> at_end) {
  settings = chosen;
  time_limit.store(limit);
  create_processors();
  reserve_goroutines();
  shared.queue.reserve();
  reserve_stop_log();
  stall_log.reserve();
  if (settings.trace) trace_log.reserve();
  start_placement();
  start_poller();
  settings.policy->start();
  install_signal_handlers();
  note_parent_process();
  Context::take_initial_modes_from_this_thread();
  fit_malloc_to_address_space();

  begin_supervising(stop_for_good);
  std::thread sysmon;
  try {
    sysmon = std::thread(run_sysmon);
  } catch (const std::system_error& error) {
    report_failure("out of threads: cannot start sysmon: %s (see ulimit -u)", error.what());
  }
  // One for each other P and one to wait for events, so that none is created in mid-measurement.
  const int spare_machines = settings.program ? 0 : settings.procs;
  for (int i = 0; i < spare_machines && ending() == nullptr; ++i) create_machine(nullptr);
  if (ending() == nullptr) start_main(main);

  Duration look_period = kDeadlockWatchPeriod;
  Time next_look = now() + look_period;
  while (ending() == nullptr) {
    const Time next_release = release_spare_stacks();
    supervisor_bell.wait(std::min({time_limit.load(), next_look, next_release}));
    create_awaited_machines();
    if (now() >= next_look) {
      if (threads_are_deadlocked()) report_deadlock();
      // Each look takes a CPU from the run, and a deadlock loses nothing by being found late.
      look_period = std::min<Duration>(4 * look_period, seconds(2));
      next_look = now() + look_period;
    }
    if (now() >= time_limit.load()) report_ending(Outcome::kOk, EndedBy::kDuration);
  }
  at_end();
  if (ending()->deadlocked) find_wait_sites();
  freeze(*ending());
  give_way_to_crash();
  dismiss_sysmon();
  if (sysmon.joinable()) sysmon.join();
  for (Processor& p : processors) end_span(p);
  excuse_leftovers();
  end_supervising();
  return *ending();
}

void set_time_limit(Time limit) {
  time_limit.store(limit);
  supervisor_bell.ring();
}

}  // namespace stw::rt
