#include "runtime/stop/stopper.h"

#include <algorithm>

#include "runtime/base/ending.h"
#include "runtime/base/torture.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

// Past the first sample of a late thread. From here on, a wake-up's delay matters less.
constexpr Duration kSpinTime = 2 * kLate;
// When CPUs are short, only a mutator that is on one now can answer without ours.
constexpr Duration kShortSpinTime = std::chrono::microseconds(2);

std::atomic<int> time_outs_in_a_row;

Activity activity_of(const Mutator& mutator) {
  switch (mutator.status.load().state()) {
    case MutatorState::kIdle: return Activity::kIdle;
    case MutatorState::kSyscall: return Activity::kSyscall;
    case MutatorState::kStopped: return Activity::kStopped;
    case MutatorState::kRunning: break;
  }
  return mutator.activity.load(std::memory_order_relaxed);
}

// Writes only on a change, which spares the mutators' copies of the cache line.
void publish(std::atomic<bool>& flag, bool value) {
  if (flag.load() != value) flag.store(value);
}

}  // namespace

bool claim_world(Mutator& own) {
  for (Backoff backoff;; backoff.wait()) {
    if (ending() == nullptr && !world.claimed.exchange(true, std::memory_order_acquire)) break;
    if (is_stopping(stop_epoch().load())) return false;
  }
  world.stopper.store(&own, std::memory_order_relaxed);
  return true;
}

void release_world(bool stopped) {
  if (stopped) {
    time_outs_in_a_row.store(0, std::memory_order_relaxed);
  } else if (time_outs_in_a_row.fetch_add(1) + 1 == settings.held_up_after) {
    report_ending(Outcome::kHeldUp, EndedBy::kStops);
  }
  world.stopper.store(nullptr, std::memory_order_relaxed);
  world.claimed.store(false, std::memory_order_release);
}

Stopper::Stopper(Policy& policy, Mutator* own, Time requested, bool cpus_are_short)
    : policy_(&policy),
      own_(own),
      epoch_(stop_epoch().load(std::memory_order_relaxed) + 1),
      entry_(stop_entry(epoch_)),
      requested_(requested),
      cpus_are_short_(cpus_are_short),
      watch_(requested) {}

template <class Hook>
Duration Stopper::ask(Time since, Hook hook) {
  hook();
  // Reading the clock would show in the quickest stops, and tripping a guard is never slow.
  if (policy_->traits().asks_with.empty()) return {};
  const Duration spent = now() - since;
  watch_.add_asking(spent);
  return spent;
}

bool Stopper::stop(Time deadline, bool others_may_spin) {
  publish(world.cpus_are_short, cpus_are_short_);
  publish(world.may_spin, others_may_spin && !cpus_are_short_);
  // What each mutator is doing is read before the request too, since a mutator that looks at the
  // epoch of its own accord can stop before we get to it.
  for (const Mutator* mutator : mutators) activities_[mutator->id] = activity_of(*mutator);
  torture();
  stop_epoch().store(epoch_);
  for (Mutator* mutator : mutators) {
    Activity& activity = activities_[mutator->id];
    if (mutator == own_) {
      activity = Activity::kRequesting;
    } else if (mutator->is(MutatorState::kRunning)) {
      if (activity != Activity::kRunning)
        activity = mutator->activity.load(std::memory_order_relaxed);
      waiting_[late_count_++] = mutator;
    }
  }
  torture();
  if (late_count_ != 0) asking_ = ask(requested_, [&] { policy_->request(late()); });
  return await_arrivals(deadline, policy_->first_retry());
}

bool Stopper::insist(Policy& policy, Time deadline) {
  policy_ = &policy;
  return await_arrivals(deadline, {});
}

// Those that never came, or else the last to come.
Mutators Stopper::suspects() const {
  return {waiting_.data(), late_count_ != 0 ? late_count_ : last_count_};
}

bool Stopper::drop_arrivals() {
  const std::size_t before = late_count_;
  for (std::size_t i = 0; i < late_count_;) {
    if (waiting_[i]->is(MutatorState::kRunning)) {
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
  const Time spin_until = requested_ + (cpus_are_short_ ? kShortSpinTime : kSpinTime);
  Time retry_at = kNever;
  for (unsigned look = 1; !drop_arrivals(); ++look) {
    if (look % kLooksPerClockRead != 0) {
      cpu_relax();
      continue;
    }
    const Time time = now();
    // The mutators' time to answer counts from here: with cold caches, just asking can use it up.
    if (retry_at == kNever) retry_at = later(time, first_retry);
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
  // Only one mutator wakes us, so many that stop one after another do not each pay for it.
  const Mutator& mutator = *waiting_[late_count_ - 1];
  world.awaited.store(mutator.id + 1);
  torture();
  if (mutator.is(MutatorState::kRunning)) futex_wait(world.awaited, mutator.id + 1, time);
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
  entry_.asking = asking_;
  entry_.reason = reason;
  entry_.timed_out = late_count_ != 0;
  entry_.by_requester = own_->dedicated.load(std::memory_order_relaxed);
  for (const Mutator* mutator : mutators)
    entry_.slot(mutator->id).activity = activities_[mutator->id];
  entry_.slot(own_->id).goroutine.copy_from(*own_->task.load(std::memory_order_relaxed));
  entry_.diagnosis = watch_.diagnose(suspects(), *own_, entry_, cpus_are_short_);
  finish_stop_entry();
}

}  // namespace stw::rt
