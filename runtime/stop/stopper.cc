#include "runtime/stop/stopper.h"

#include <algorithm>

#include "runtime/base/torture.h"
#include "runtime/scheduler/goroutine_roots.h"
#include "runtime/scheduler/idle.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

// Past the first sample of a late thread. From here on, a wake-up's delay matters less.
constexpr Duration kSpinTime = 2 * kLate;
// When CPUs are short, only a P that is on one now can answer without ours.
constexpr Duration kShortSpinTime = std::chrono::microseconds(2);

std::atomic<int> time_outs_in_a_row;

Activity activity_of(const Processor& p) {
  switch (p.status.load().state()) {
    case ProcessorState::kIdle: return Activity::kIdle;
    case ProcessorState::kSyscall: return Activity::kSyscall;
    case ProcessorState::kStopped: return Activity::kStopped;
    case ProcessorState::kRunning: break;
  }
  return p.activity.load(std::memory_order_relaxed);
}

// Returns false if another stop came first.
bool claim_world() {
  for (Backoff backoff;; backoff.wait()) {
    if (ending() == nullptr && !world.claimed.exchange(true, std::memory_order_acquire))
      return true;
    if (is_stopping(stop_epoch().load())) return false;
  }
}

void count_outcome(bool stopped) {
  if (stopped) return time_outs_in_a_row.store(0, std::memory_order_relaxed);
  if (time_outs_in_a_row.fetch_add(1) + 1 == settings.held_up_after) {
    report_ending(Outcome::kHeldUp, EndedBy::kStops);
  }
}

}  // namespace

Stopper::Stopper(const Policy& policy, Processor* own, Time requested)
    : policy_(&policy),
      own_(own),
      epoch_(stop_epoch().load(std::memory_order_relaxed) + 1),
      entry_(stop_entry(epoch_)),
      requested_(requested),
      watch_(requested) {}

template <class Hook>
void Stopper::ask(Time since, Hook hook) {
  hook();
  // Reading the clock would show in the quickest stops, and a mark alone is never slow.
  if (!policy_->traits().asks_with.empty()) watch_.add_asking(now() - since);
}

bool Stopper::stop(Time deadline, bool others_may_spin) {
  may_spin_ = !cpus_are_short();
  if (const bool spin = may_spin_ && others_may_spin; spin != world.may_spin.load()) {
    world.may_spin.store(spin);
  }
  // What each P is doing is read before the request too, since a P that looks at the epoch of its
  // own accord can stop before we get to it.
  for (const Processor& p : processors) activities_[p.id] = activity_of(p);
  torture();
  stop_epoch().store(epoch_);
  for (Processor& p : processors) {
    Activity& activity = activities_[p.id];
    if (&p == own_) {
      activity = Activity::kRequesting;
    } else if (p.is(ProcessorState::kRunning)) {
      if (activity != Activity::kRunning) activity = p.activity.load(std::memory_order_relaxed);
      waiting_[late_count_++] = &p;
    }
  }
  torture();
  if (late_count_ != 0) ask(requested_, [&] { policy_->request(late()); });
  return await_arrivals(deadline, policy_->first_retry());
}

bool Stopper::insist(const Policy& policy, Time deadline) {
  policy_ = &policy;
  return await_arrivals(deadline, {});
}

// Those that never came, or else the last to come.
Processors Stopper::suspects() const {
  return {waiting_.data(), late_count_ != 0 ? late_count_ : last_count_};
}

bool Stopper::drop_arrivals() {
  const std::size_t before = late_count_;
  for (std::size_t i = 0; i < late_count_;) {
    if (waiting_[i]->is(ProcessorState::kRunning)) {
      ++i;
    } else {
      std::swap(waiting_[i], waiting_[--late_count_]);
    }
  }
  if (late_count_ != before) last_count_ = before;
  return late_count_ == 0;
}

bool Stopper::await_arrivals(Time deadline, Duration first_retry) {
  constexpr unsigned kLooksPerClockRead = 8;
  const Time spin_until = requested_ + (may_spin_ ? kSpinTime : kShortSpinTime);
  Time retry_at = requested_ + first_retry;
  for (unsigned look = 1; !drop_arrivals(); ++look) {
    if (look % kLooksPerClockRead != 0) {
      cpu_relax();
      continue;
    }
    const Time time = now();
    if (time >= watch_.next_look()) watch_.look(late(), time);
    if (time >= deadline) {
      drop_arrivals();
      break;
    }
    if (time >= retry_at) {
      ask(now(), [&] { policy_->retry(late()); });
      retry_at = now() + settings.retry_period;
    }
    if (time >= spin_until) sleep_until(std::min({deadline, retry_at, watch_.next_look()}));
  }
  stopped_ = now();
  return late_count_ == 0;
}

void Stopper::sleep_until(Time time) {
  if (!precise_sleeps_) precise_sleeps_.emplace();
  // Only one P wakes us, so many that stop one after another do not each pay for it.
  const Processor& p = *waiting_[late_count_ - 1];
  world.awaited.store(p.id + 1);
  torture();
  if (p.is(ProcessorState::kRunning)) futex_wait(world.awaited, p.id + 1, time);
  world.awaited.store(0);
}

void Stopper::restart(StopReason reason) {
  torture();
  const Time restarting = now();
  policy_->withdraw();
  stop_epoch().store(epoch_ + 1);
  wake_stopped_processors();
  entry_.slot(own_->id).resumed.store(now(), std::memory_order_relaxed);

  entry_.requested = requested_;
  entry_.stopped = stopped_;
  entry_.restarting = restarting;
  entry_.reason = reason;
  entry_.timed_out = late_count_ != 0;
  entry_.by_requester = own_->dedicated.load(std::memory_order_relaxed);
  for (const Processor& p : processors) entry_.slot(p.id).activity = activities_[p.id];
  entry_.slot(own_->id).goroutine.copy_from(*own_->goroutine.load(std::memory_order_relaxed));
  entry_.diagnosis = watch_.diagnose(suspects(), *own_, entry_, !may_spin_);
  finish_stop_entry();
}

[[gnu::noinline]] StopOutcome stop_the_world(StopRequest request,
                                             FunctionRef<void(const WorldStop&)> work) {
  const Region region;
  Machine& m = machine_for("stopping the world");
  Goroutine& g = *m.goroutine;
  const Time requested = now();
  if (!claim_world()) {
    stop_in_place(m);
    return StopOutcome::kGaveWay;
  }
  world.stopper.store(m.processor, std::memory_order_relaxed);
  g.held_stack_pointer = spill_registers();
  bool stopped = false;
  on_system_stack([&] {
    Stopper stopper(*settings.policy, m.processor, requested);
    stopped = stopper.stop(later(requested, settings.deadline), !request.needs_cpus);
    if (stopped) stopper.run(work);
    stopper.restart(request.reason);
  });
  count_outcome(stopped);
  world.stopper.store(nullptr, std::memory_order_relaxed);
  world.claimed.store(false, std::memory_order_release);
  hand_over_roots(g);
  g.held_stack_pointer = nullptr;
  return stopped ? StopOutcome::kDone : StopOutcome::kTimedOut;
}

}  // namespace stw::rt
