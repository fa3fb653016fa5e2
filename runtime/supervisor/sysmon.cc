#include "runtime/supervisor/sysmon.h"

#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "runtime/base/bells.h"
#include "runtime/base/torture.h"
#include "runtime/observe/trace.h"
#include "runtime/platform/sleeping_call.h"
#include "runtime/scheduler/idle.h"
#include "runtime/scheduler/poller.h"
#include "runtime/scheduler/program_threads.h"
#include "runtime/stop/world.h"
#include "runtime/supervisor/deadlock_watch.h"
#include "runtime/wait/sleeping_threads.h"

namespace stw::rt {
namespace {

using std::chrono::milliseconds;

constexpr int kIdleRoundsBeforeBackOff = 50;
constexpr Duration kLongestSleep = milliseconds(10);
constexpr Duration kNetworkPollPeriod = milliseconds(10);
constexpr Duration kLongestSyscallExemption = milliseconds(10);

// What a P was doing when sysmon first saw it doing that.
struct Sighting {
  std::uint64_t slice;
  Time slice_since;
  MutatorStatus syscall;
  Time syscall_since;
};

std::atomic<bool> dismissed;
std::atomic<Duration> final_cpu_time;
std::atomic<std::uint64_t> hand_offs;
std::array<Sighting, kMaxMutators> sightings;

bool retake_from_syscall(Processor& p, MutatorStatus status, Time time) {
  Sighting& seen = sightings[p.id];
  if (seen.syscall != status) {
    seen.syscall = status;
    seen.syscall_since = time;
    return false;
  }
  if (p.queue.empty() && shared.spinning.load() + shared.idle.load() > 0 &&
      time - seen.syscall_since < kLongestSyscallExemption) {
    return false;
  }
  // Counted first, since the syscall may end as soon as the P is gone.
  shared.external_waits.fetch_add(1);
  torture();
  if (!p.status.compare_exchange_strong(status, MutatorState::kIdle)) {
    const std::lock_guard guard(shared.lock);
    shared.external_waits.fetch_sub(1);
    end_run_if_quiet();
    return false;
  }
  bump(hand_offs);
  trace_instant(TraceKind::kHandOff, p);
  hand_off(p);
  return true;
}

bool trip_if_overdue(Processor& p, Time time) {
  Sighting& seen = sightings[p.id];
  const std::uint64_t slice = p.slice.load(std::memory_order_relaxed);
  if (seen.slice != slice) {
    seen.slice = slice;
    seen.slice_since = time;
    return false;
  }
  if (time - seen.slice_since < settings.time_slice && !settings.torture) return false;
  p.expired_slice.store(slice);
  if (!p.is(MutatorState::kRunning)) return false;  // the end of the syscall sees the flag
  trip_guard(p);
  trace_instant(TraceKind::kMark, p);
  return true;
}

// Returns whether it took a P.
bool watch_processors(Time time) {
  const std::lock_guard no_thread_ends(thread_release_lock);
  bool retook = false;
  bool tripped = false;
  for (Processor& p : processors) {
    if (p.dedicated.load(std::memory_order_relaxed)) continue;
    const MutatorStatus status = p.status.load();
    const bool in_syscall = status.state() == MutatorState::kSyscall;
    if (!in_syscall && status.state() != MutatorState::kRunning) continue;
    if (settings.policy->traits().time_slices) tripped |= trip_if_overdue(p, time);
    if (in_syscall && !settings.program) retook |= retake_from_syscall(p, status, time);
  }
  if (tripped && settings.policy->traits().insists_on_slices) {
    sleep_thread_until(now() + settings.sysmon_period);
    for (Processor& p : processors) {
      if (p.slice_is_over() && p.is(MutatorState::kRunning)) settings.policy->end_slice(p);
    }
  }
  return retook;
}

bool park_if_all_idle() {
  if (shared.idle.load() != settings.procs || dismissed.load()) return false;
  {
    const std::lock_guard guard(shared.lock);
    if (shared.idle.load() != settings.procs) return false;
    shared.sysmon_parked = true;
  }
  sysmon_bell.wait();
  return true;
}

}  // namespace

void run_sysmon() {
  const Region region;
  ignore_in_deadlocks();
  const PreciseSleeps precise;
  int idle_rounds = 0;
  Duration delay{};
  while (!dismissed.load()) {
    if (idle_rounds == 0 || settings.torture) {
      delay = settings.sysmon_period;
    } else if (idle_rounds > kIdleRoundsBeforeBackOff) {
      // A shorter time slice than Go's needs a shorter sleep to be noticed.
      const Duration longest = std::min(kLongestSleep, settings.time_slice);
      delay = std::max(settings.sysmon_period, std::min(2 * delay, longest));
    }
    sysmon_bell.wait(now() + delay);
    idle_rounds = park_if_all_idle() ? 0 : std::min(idle_rounds, kIdleRoundsBeforeBackOff) + 1;
    if (is_stopping(stop_epoch().load()) && !settings.policy->traits().sysmon_works_during_stops) {
      continue;
    }
    const Time time = now();
    if (last_network_poll() < time - kNetworkPollPeriod) {
      GoroutineList woken = poll_network();
      resume_waiters(nullptr, woken);
    }
    if (watch_processors(time)) idle_rounds = 0;
    if (relieve_sleeping_threads(time)) idle_rounds = 0;
  }
  final_cpu_time.store(cpu_time_of(gettid()));
}

Duration cpu_time_of_ended_sysmon() { return final_cpu_time.load(); }

void dismiss_sysmon() {
  dismissed.store(true);
  sysmon_bell.ring();
}

std::uint64_t syscall_hand_offs() { return hand_offs.load(); }

}  // namespace stw::rt
