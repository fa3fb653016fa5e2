#include "runtime/supervisor/supervisor.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <system_error>
#include <thread>

#include "runtime/mutator/placement.h"
#include "runtime/mutator/signals.h"
#include "runtime/observe/trace.h"
#include "runtime/scheduler/goroutine_roots.h"
#include "runtime/scheduler/idle.h"
#include "runtime/scheduler/poller.h"
#include "runtime/scheduler/spawn.h"
#include "runtime/scheduler/stack.h"
#include "runtime/stop/stopper.h"
#include "runtime/stop/world.h"
#include "runtime/supervisor/crash.h"
#include "runtime/supervisor/deadlock_watch.h"
#include "runtime/supervisor/fork.h"
#include "runtime/supervisor/sysmon.h"

namespace stw::rt {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

Doorbell bell;
std::atomic<Time> time_limit;

class Freeze final : public Policy {
 public:
  constexpr explicit Freeze(SignalRequest request) : Policy({}), request_(request) {}

  void request(Processors running) const override { mark(running); }

  void retry(Processors late) const override { mark_and_signal(late, request_); }

 private:
  SignalRequest request_;
};

// A stop that never restarts. The program goes on to use malloc and stdio, so at first a goroutine
// is frozen only in its own code, holding no lock. One that never gets there is frozen where it is.
void freeze(const Ending& ended) {
  constexpr Duration kPatience = milliseconds(250);
  // A stw::Mutex may be held for good, or be unlocked by another goroutine.
  constexpr Duration kPatienceWithMutexes = milliseconds(150);
  constexpr Duration kLastResort = seconds(2);
  // A stop that is under way is a sample like any other, and is allowed to finish.
  const Time give_up = ended.outcome == Outcome::kFailed ? now() + kLastResort : kNever;
  while (world.claimed.exchange(true)) {
    if (world.abandoned.load() || now() > give_up) return;
    sleep_thread_until(now() + milliseconds(1));
  }
  // Ps record the end of the last stop as they wake from it.
  for (const Time until = now() + kPatience; now() < until && !last_stop_is_recorded();) {
    sleep_thread_until(now() + milliseconds(1));
  }
  const bool cut_short = ended.ended_by == EndedBy::kDuration || ended.ended_by == EndedBy::kStops;
  if (cut_short && threads_ended_deadlocked()) {
    revise_ending_to_deadlock();
    find_wait_sites();
  }
  static constexpr Freeze kPolitely(kPreemptRequest);
  static constexpr Freeze kAnywhere(kStopAnywhereRequest);
  world.spared.store(Spared::kEveryLockHolder);
  Stopper stopper(kPolitely, nullptr, now());
  if (stopper.stop(now() + kPatienceWithMutexes, false)) return;
  world.spared.store(Spared::kForeignLockHolders);
  if (stopper.insist(kPolitely, now() + kPatience - kPatienceWithMutexes)) return;
  world.spared.store(Spared::kNobody);
  stopper.insist(kAnywhere, now() + kLastResort);
}

// glibc reserves 64 MiB for each thread that calls malloc, up to eight times for each CPU.
void fit_malloc_to_address_space() {
  constexpr rlim_t kBytesForEachArena = rlim_t{512} << 20;  // so that they take an eighth at most
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  const rlim_t usual = 8 * static_cast<rlim_t>(settings.usable_cpus);
  mallopt(M_ARENA_MAX,
          static_cast<int>(std::clamp<rlim_t>(limit.rlim_cur / kBytesForEachArena, 2, usual)));
}

void create_processors() {
  processors = {static_cast<Processor*>(reserve_memory(settings.procs * sizeof(Processor), "Ps")),
                static_cast<std::size_t>(settings.procs)};
  for (int id = settings.procs - 1; id >= 0; --id) {
    Processor& p = processors[id];
    p.id = id;
    p.slice.store(1);
    if (id != 0) add_idle_processor(p);
  }
}

void start_main(detail::FunctionRef<void()> main) {
  Processor& p = processors[0];
  p.queue.push(create_goroutine(p, "main", detail::call_closure<decltype(main)>,
                                detail::make_closure(main), false));
  shared.spinning.fetch_add(1);
  create_machine(&p);
}

}  // namespace

constinit Settings settings;
constinit std::span<Processor> processors;

const Ending& supervise(const Settings& chosen, Time limit, detail::FunctionRef<void()> main) {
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
  install_signal_handlers();
  prepare_for_forks();
  Context::take_initial_modes_from_this_thread();
  fit_malloc_to_address_space();

  set_running(true);
  std::thread sysmon;
  try {
    sysmon = std::thread(run_sysmon);
  } catch (const std::system_error& error) {
    report_failure("out of threads: cannot start sysmon: %s (see ulimit -u)", error.what());
  }
  // One for each other P and one to wait for events, so that none is created in mid-measurement.
  for (int i = 0; i < settings.procs && ending() == nullptr; ++i) create_machine(nullptr);
  if (ending() == nullptr) start_main(main);

  Duration look_period = kDeadlockWatchPeriod;
  Time next_look = now() + look_period;
  while (ending() == nullptr) {
    const Time next_release = release_spare_stacks();
    bell.wait(std::min({time_limit.load(), next_look, next_release}));
    create_awaited_machines();
    if (now() >= next_look) {
      if (threads_are_deadlocked()) report_deadlock();
      // Each look takes a CPU from the run, and a deadlock loses nothing by being found late.
      look_period = std::min<Duration>(4 * look_period, seconds(2));
      next_look = now() + look_period;
    }
    if (now() >= time_limit.load()) report_ending(Outcome::kOk, EndedBy::kDuration);
  }
  if (ending()->deadlocked) find_wait_sites();
  freeze(*ending());
  give_way_to_crash();
  dismiss_sysmon();
  if (sysmon.joinable()) sysmon.join();
  for (Processor& p : processors) end_span(p);
  excuse_leftovers();
  set_running(false);
  return *ending();
}

void set_time_limit(Time limit) {
  time_limit.store(limit);
  wake_supervisor();
}

void wake_supervisor() { bell.ring(); }

void* storage_of(int p) { return processors[p].storage.data(); }

}  // namespace stw::rt
