// The side of a stop that asks for it. world.h has the protocol.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <array>
#include <optional>
#include <span>

#include "runtime/observe/late_watch.h"

namespace stw::rt {

// Makes `own` the stopper. Returns false if another stop came first, for which it must stand still.
bool claim_world(Mutator& own);
// For after the restart. `stopped` is false if the stop timed out.
void release_world(bool stopped);

// One stop, from its request to its record. Its maker has claimed the world.
class Stopper {
 public:
  // `own` is the mutator that asks, which is not waited for; the supervisor has none.
  Stopper(Policy& policy, Mutator* own, Time requested, bool cpus_are_short);

  // Returns whether every mutator had stopped by `deadline`.
  bool stop(Time deadline, bool others_may_spin);
  // Goes on waiting, with another policy.
  bool insist(Policy& policy, Time deadline);

  void run(FunctionRef<void(const WorldStop&)> work) const { work(WorldStop(entry_.work)); }

  // Restarts the world, and then completes the record.
  void restart(StopReason reason);

 private:
  Mutators late() const { return {waiting_.data(), late_count_}; }
  Mutators suspects() const;
  // Calls one of the policy's hooks, which began at `since`, and returns how long that took.
  template <class Hook>
  Duration ask(Time since, Hook hook);
  bool drop_arrivals();
  bool await_arrivals(Time deadline, Duration first_retry);
  void sleep_until(Time time);

  Policy* policy_;
  Mutator* const own_;
  const std::uint32_t epoch_;
  StopEntry& entry_;
  const Time requested_;
  Duration asking_{};
  Time stopped_;
  const bool cpus_are_short_;
  LateWatch watch_;
  std::optional<PreciseSleeps> precise_sleeps_;
  // The mutators that were running. Those that have not yet arrived come first, then the latest
  // arrivals.
  std::size_t late_count_ = 0;
  std::size_t last_count_ = 0;  // how many were late at the last look but one
  std::array<Mutator*, kMaxMutators> waiting_;
  std::array<Activity, kMaxMutators> activities_;
};

}  // namespace stw::rt
