#include "gc/concurrent/concurrent.h"

#include <stwlab/goroutine.h>
#include <stwlab/runtime/lock.h>

#include <algorithm>

namespace stw::gc {
namespace {

using rt::Backoff;
using rt::StopOutcome;

// Some tens of microseconds. A step also ends as soon as a stop is requested.
constexpr Effort kEffortPerStep = 256 << 10;
// The most that the second stop marks. If work is still left, the world restarts.
constexpr Effort kEffortInStop = 32 << 10;
// Once a cycle is due, each call of pace() sweeps this many pieces until none is left.
constexpr std::size_t kSweptBeforeStart = 8;
// A small heap is marked in fewer steps than this, before another thread could wake to help.
constexpr int kStepsAlone = 2;

// A stop would have to wait for the caller, so it yields the CPU and never sleeps. Outside a
// Region, a stop that waited for that yield would be blamed on a library call of the program's.
void wait_for_others(Backoff& backoff) {
  const rt::Region region;
  const rt::CpuMeter waiting(rt::CpuAccount::kSpinning);
  backoff.wait_awake();
}

// Decrements `count` unless it is zero. Returns whether it did.
bool take_one(std::atomic<int>& count) {
  int seen = count.load(std::memory_order_relaxed);
  while (seen > 0 && !count.compare_exchange_weak(seen, seen - 1, std::memory_order_relaxed)) {
  }
  return seen > 0;
}

}  // namespace

Concurrent::Concurrent(const HeapSettings& settings)
    : MarkSweep(settings), unstarted_markers_(std::max(marker_count(settings) - 1, 1)) {
  pacer().set_runway(AssistSchedule::kRunway);
}

void Concurrent::pace(std::uint64_t bytes) {
  if (in_transition_.load(std::memory_order_relaxed)) await_request();
  if (marking()) {
    assist(bytes);
    if (out_of_work() && pacer().due()) finish_marking(StopReason::kHeap);
  } else if (pacer().due()) {
    if (pacer().heap_bytes() >= pacer().goal_bytes()) finish_sweeping();
    if (sweep(kSweptBeforeStart)) return;
    const auto wanted = [this] { return pacer().due(); };
    if (start_marking(StopReason::kHeap, wanted) == StopOutcome::kDone) wake_background_markers();
  }
}

// Waits until the goroutine that set `in_transition_` has asked for its stop. The OS may keep it
// off the CPU in between, and with many Ps on few CPUs the others would allocate hundreds of MiB.
void Concurrent::await_request() {
  const rt::Time begin = rt::now();
  Backoff backoff;
  while (in_transition_.load(std::memory_order_relaxed) && !detail::stop_requested()) {
    wait_for_others(backoff);
  }
  note_stall(StallKind::kAllocation, begin);
  rt::safepoint();
}

StopOutcome Concurrent::collect(StopReason reason) {
  // A cycle that is under way keeps what has died since it began, so it does not count.
  if (marking()) {
    const StopOutcome earlier = complete_cycle(cycle_reason_);
    if (earlier != StopOutcome::kDone) return earlier;
    if (reason == StopReason::kForced) rt::await_restart();
  }
  finish_sweeping();
  const StopOutcome start = start_marking(reason, [] { return true; });
  return start == StopOutcome::kDone ? complete_cycle(reason) : start;
}

StopOutcome Concurrent::begin_forced() {
  if (marking()) return rt::stop_the_world({.reason = StopReason::kForced}, [](const auto&) {});
  finish_sweeping();
  const std::uint32_t cycles = pacer().cycles();
  const StopOutcome outcome = start_marking(StopReason::kForced, [] { return true; });
  if (outcome == StopOutcome::kDone) forced_cycle_ = {cycles};
  return outcome;
}

bool Concurrent::continue_forced() {
  if (!forced_cycle_ || !marking(forced_cycle_->cycles_before)) return false;
  if (mark_between_stops(kEffortPerStep) > 0) {
    ++forced_cycle_->steps;
    if (forced_cycle_->steps == kStepsAlone) wake_background_markers();
  } else if (out_of_work()) {
    rt::await_restart();
    finish_marking(StopReason::kForced);
  }
  return true;
}

StopOutcome Concurrent::transition(StopReason reason, detail::FunctionRef<bool()> wanted,
                                   detail::FunctionRef<void(const rt::WorldStop&)> work) {
  if (in_transition_.exchange(true, std::memory_order_acquire)) {
    rt::safepoint();
    return StopOutcome::kGaveWay;
  }
  StopOutcome outcome = StopOutcome::kGaveWay;
  if (wanted()) {
    outcome = rt::stop_the_world({.reason = reason}, [&](const rt::WorldStop& stop) {
      work(stop);
      in_transition_.store(false, std::memory_order_release);
    });
  }
  if (outcome == StopOutcome::kTimedOut) pacer().postpone();
  if (outcome != StopOutcome::kDone) in_transition_.store(false, std::memory_order_release);
  return outcome;
}

StopOutcome Concurrent::start_marking(StopReason reason, detail::FunctionRef<bool()> wanted) {
  const auto start = [&](const rt::WorldStop& stop) {
    stop.work().phase = Phase::kStartMarking;
    const Effort last_effort = marker().effort();
    begin_cycle(stop);
    schedule_.plan(stop, pacer(), last_effort);
    cycle_reason_ = reason;
    // A forced cycle is left for its requester to end, unless the heap comes to need it.
    if (reason == StopReason::kHeap) pacer().make_due();
    add_roots_lazily(stop);
  };
  return transition(reason, [&] { return !marking() && wanted(); }, start);
}

StopOutcome Concurrent::finish_marking(StopReason reason) {
  bool ended = false;
  const auto finish = [&](const rt::WorldStop& stop) {
    stop.work().phase = Phase::kFinishMarking;
    // The barrier may have caught a few more pointers while the world was stopping.
    ended = mark(stop, kEffortInStop);
    if (ended) {
      end_cycle(stop);
    } else {
      pacer().describe(stop);
    }
  };
  const StopOutcome outcome =
      transition(reason, [&] { return marking() && out_of_work(); }, finish);
  if (ended) after_cycle();
  return outcome;
}

StopOutcome Concurrent::complete_cycle(StopReason reason) {
  const std::uint32_t cycles = pacer().cycles();
  int steps = 0;
  for (Backoff backoff; marking(cycles); rt::safepoint()) {
    if (mark_between_stops(kEffortPerStep) > 0) {
      ++steps;
      if (steps == kStepsAlone) wake_background_markers();
      backoff = {};
      continue;
    }
    if (out_of_work()) {
      if (reason == StopReason::kForced) rt::await_restart();
      if (finish_marking(reason) == StopOutcome::kTimedOut) return StopOutcome::kTimedOut;
    }
    wait_for_others(backoff);
  }
  return StopOutcome::kDone;
}

void Concurrent::assist(std::uint64_t bytes) {
  const std::uint32_t cycles = pacer().cycles();
  Effort owed = schedule_.owed(pacer(), marker().effort(), bytes);
  for (Backoff backoff; marking(cycles) && !out_of_work(); rt::safepoint()) {
    const bool overrun = schedule_.overrun(pacer());
    if (owed <= 0 && !overrun) return;
    const rt::Time begin = rt::now();
    const Effort spent =
        mark_between_stops(overrun ? kEffortPerStep : std::min(owed, kEffortPerStep));
    // Other markers hold all the work, as they do when it is one long list. The debt is forgiven.
    if (spent == 0 && !overrun) return;
    if (spent == 0) wait_for_others(backoff);
    owed -= spent;
    note_stall(spent > 0 ? StallKind::kAssist : StallKind::kAllocation, begin);
  }
}

void Concurrent::wake_background_markers() {
  // One wakes even with no P idle, so that a cycle ends after the program has stopped allocating.
  const int wanted = std::max(rt::idle_processors(), 1);
  for (int i = 0; i < wanted; ++i) {
    if (take_one(sleeping_markers_)) {
      wake_.release();
    } else if (take_one(unstarted_markers_)) {
      rt::go_system(
          "marker", [](void* self) { static_cast<Concurrent*>(self)->mark_in_background(); }, this);
    } else {
      return;
    }
  }
}

bool Concurrent::retire_if_idle() {
  // No cycle can start during a Region, so whoever starts the next one sees this marker asleep.
  const rt::Region region;
  if (marking() && (!out_of_work() || pacer().due())) return false;
  sleeping_markers_.fetch_add(1, std::memory_order_relaxed);
  return true;
}

void Concurrent::mark_in_background() {
  for (Backoff backoff;; rt::safepoint()) {
    if (mark_between_stops(kEffortPerStep) > 0) {
      backoff = {};
    } else if (marking() && !out_of_work()) {
      wait_for_others(backoff);
    } else if (marking() && pacer().due()) {
      finish_marking(StopReason::kHeap);
    } else if (retire_if_idle()) {
      wake_.acquire();
    }
    rt::end_run_if_finished();
    if (rt::work_is_waiting()) yield();
  }
}

}  // namespace stw::gc
