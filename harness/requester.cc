#include "harness/requester.h"

#include <stwlab/gc.h>
#include <stwlab/runtime/cpu_meter.h>

#include <algorithm>

#include "gc/heap.h"
#include "runtime/mutator/placement.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/stop/world.h"

namespace stw::harness {
namespace {

using rt::Duration;
using rt::now;
using rt::Time;

constexpr int kWarmUpRounds = 5;
constexpr Duration kLongestStart = std::chrono::milliseconds(100);

// Sleeping would free this CPU for the workload, which is then off it just when the stop comes.
template <class Done>
void busy_wait(Duration at_most, Done done) {
  rt::CpuMeter spinning(rt::CpuAccount::kSpinning);
  for (const Time end = now() + at_most; now() < end && !done();) {
    spinning.settle();  // the run may end at any moment
    rt::safepoint();
    rt::cpu_relax();
  }
}

// Waits until every other P is running the workload, or has found nothing to run.
void await_workload() {
  busy_wait(kLongestStart, [] {
    int settled = rt::shared.idle.load();
    for (const rt::Processor& p : rt::processors) {
      const bool works =
          p.is(rt::MutatorState::kRunning) && p.activity.load() == Activity::kRunning;
      settled += works || p.is(rt::MutatorState::kSyscall) ? 1 : 0;
    }
    return settled == rt::settings.procs - 1;
  });
}

// Waits until each P for which a thread was woken has that thread. A stop would find it idle.
void await_woken_threads() {
  busy_wait(kLongestStart, [] {
    return std::count_if(rt::processors.begin(), rt::processors.end(), [](const rt::Processor& p) {
             return p.is(rt::MutatorState::kIdle);
           }) <= rt::shared.idle.load();
  });
}

bool some_processor_is_stopped() {
  return std::any_of(rt::processors.begin(), rt::processors.end(),
                     [](const rt::Processor& p) { return p.is(rt::MutatorState::kStopped); });
}

Time last_resumption(const rt::StopEntry& entry) {
  Time last{};
  for (const rt::Processor& p : rt::processors)
    last = std::max(last, entry.slot(p.id).resumed.load());
  return last;
}

SeenStop summarise(std::size_t index) {
  const rt::StopEntry& entry = rt::logged_stop(index);
  return {.index = index,
          .requested = entry.requested,
          .stopped = entry.stopped,
          .restarting = entry.restarting,
          .timed_out = entry.timed_out,
          .is_requested = entry.by_requester && entry.work.phase != Phase::kFinishMarking,
          .late_threads = entry.diagnosis == nullptr ? 0 : entry.diagnosis->late_threads};
}

}  // namespace

void warm_up() {
  for (int round = 0; round < kWarmUpRounds; ++round) gc::collect();
}

const rt::StopEntry* Requester::catch_up() {
  const rt::StopEntry* last = nullptr;
  while (seen_stops_ < rt::logged_stops()) {
    const rt::Region region;
    last = &rt::logged_stop(seen_stops_);
    schedule_->serve(summarise(seen_stops_));
    ++seen_stops_;
  }
  return last;
}

// A request made sooner would find the Ps still stopped, and measure nothing. A program that has
// meanwhile asked for a stop of its own is evidently running.
void Requester::let_everyone_resume() {
  const auto heap_has_stopped = [&] { return rt::logged_stops() != seen_stops_; };
  for (rt::Backoff backoff; some_processor_is_stopped() && !heap_has_stopped(); rt::safepoint()) {
    const rt::Region region;  // if another stop has to wait for this, the runtime is to blame
    backoff.wait_awake();
  }
  if (!rt::settings.program) await_woken_threads();
  if (!rt::cpus_are_short()) rt::on_system_stack([] { rt::leave_shared_cpu(); });
  const rt::Region region;
  if (!heap_has_stopped()) schedule_->resume_at(last_resumption(rt::logged_stop(seen_stops_ - 1)));
}

void Requester::run(const Config& config) {
  rt::dedicate_processor();
  rt::CpuMeter spinning(rt::CpuAccount::kSpinning);
  if (!rt::settings.program) await_workload();
  {
    RequestSchedule schedule(config, now());
    const rt::Region region;
    schedule_.emplace(std::move(schedule));
    seen_stops_ = rt::logged_stops();
  }
  for (bool timed_out = false;; rt::safepoint()) {
    spinning.settle();
    // The schedule knows of a stop only once its maker has logged it and let go of the world.
    const Time time = now();
    if (rt::world.claimed.load()) continue;
    if (const rt::StopEntry* last = catch_up()) {
      timed_out = last->timed_out;
      if (last->by_requester) let_everyone_resume();
    } else if (!schedule_->is_complete()) {
      if (time >= schedule_->due()) {
        gc::begin_forced_collection();
      } else if (!gc::continue_forced_collection()) {
        rt::cpu_relax();
      }
    } else if (timed_out && config.held_up_after != 0) {
      gc::begin_forced_collection();  // to learn whether the program is held up for good
    } else if (timed_out || !gc::continue_forced_collection()) {
      break;
    }
  }
  spinning.settle();
  rt::end_run(EndedBy::kStops);
}

void Requester::report(Time origin, Time end, std::size_t first_stop, Result& result) {
  if (!schedule_) return;
  catch_up();
  result.requests = schedule_->sample(origin, end);
  for (Request& request : result.requests) request.stop -= static_cast<std::uint32_t>(first_stop);
  result.watched_ns = schedule_->watched(end).count();
  result.gap_ns = 2 * schedule_->slot().count();
  // All of a program that finished was seen, and one that is held up has only lower bounds.
  result.few_long_stretches = schedule_->has_few_long_stretches() &&
                              result.ended_by != EndedBy::kFinished &&
                              result.outcome == Outcome::kOk;
  result.several_late_threads = schedule_->has_several_late_threads();
}

}  // namespace stw::harness
