#include "workloads/harness/requester.h"

#include <algorithm>

#include "gc/heap.h"
#include "runtime/placement.h"
#include "runtime/scheduler.h"
#include "runtime/stopper.h"
#include "workloads/harness/gaps.h"

namespace stw::harness {
namespace {

using rt::Duration;
using rt::now;
using rt::Time;

constexpr int kWarmUpRounds = 5;
// Time enough for a P that has resumed to get back into the workload's code.
constexpr Duration kWarmUpGap = std::chrono::microseconds(50);
constexpr Duration kLongestStart = std::chrono::milliseconds(100);

// Sleeping would free this CPU for the workload, which is then off it just when the stop comes.
template <class Done>
void busy_wait(Duration at_most, Done done) {
  for (const Time end = now() + at_most; now() < end && !done();) {
    rt::safepoint();
    rt::cpu_relax();
  }
}

// Until every other P is running the workload, or has found nothing to run.
void await_workload() {
  busy_wait(kLongestStart, [] {
    int settled = rt::shared.idle.load();
    for (const rt::Processor& p : rt::processors) {
      const bool works =
          p.is(rt::ProcessorState::kRunning) && p.activity.load() == Activity::kRunning;
      settled += works || p.is(rt::ProcessorState::kSyscall) ? 1 : 0;
    }
    return settled == rt::settings.procs - 1;
  });
}

// Until no P is waiting for the thread that was woken to run it. Stops would find such a P idle.
void await_woken_threads() {
  busy_wait(kLongestStart, [] {
    return std::count_if(rt::processors.begin(), rt::processors.end(), [](const rt::Processor& p) {
             return p.is(rt::ProcessorState::kIdle);
           }) <= rt::shared.idle.load();
  });
}

struct Round {
  long stops = 0;
  bool timed_out = false;
  Duration first_wait{};
  Duration longest_wait{};
};

// One collection, `gap` after the last stop has ended. It has no stops if it gave way to another.
Round collect_after(Duration gap) {
  rt::await_restart();
  await_woken_threads();
  rt::on_system_stack([] { rt::leave_shared_cpu(); });
  busy_wait(gap, [] { return false; });
  rt::await_restart();  // the heap may have asked for a stop meanwhile
  Round round;
  std::size_t index = rt::logged_stops();
  gc::begin_forced_collection();
  while (gc::continue_forced_collection()) rt::safepoint();
  for (; index < rt::logged_stops(); ++index) {
    const rt::StopEntry& entry = rt::logged_stop(index);
    if (!entry.by_requester) continue;
    const Duration wait = entry.stopped - entry.requested;
    if (++round.stops == 1) round.first_wait = wait;
    round.timed_out |= entry.timed_out;
    round.longest_wait = std::max(round.longest_wait, wait);
  }
  return round;
}

// Back to back, each stop waits out the rest of a stretch between safepoints. Returns the longest.
Duration warm_up() {
  Duration longest{};
  for (int rounds = 0; rounds < kWarmUpRounds;) {
    const Round round = collect_after(kWarmUpGap);
    rounds += round.stops == 0 ? 0 : 1;
    longest = std::max(longest, round.longest_wait);
    if (round.timed_out) break;
  }
  rt::forgive_time_outs();
  return kWarmUpGap + longest;
}

}  // namespace

void request_stops(const Config& config, Progress& progress) {
  progress.warm_stops = std::numeric_limits<std::size_t>::max();
  rt::dedicate_processor();
  await_workload();
  const Duration stretch = warm_up();
  Gaps gaps = config.gap == Duration{} ? Gaps::fitted_to(stretch, config.seed)
                                       : Gaps::up_to(config.gap, config.seed);
  progress.gap = gaps.bound();
  progress.warm_stops = rt::logged_stops();

  Round last{.first_wait = stretch};
  for (long stops = 0; stops < config.stops; stops += last.stops) {
    last = collect_after(gaps.next(last.first_wait));
  }
  rt::end_run(EndedBy::kStops);
}

}  // namespace stw::harness
