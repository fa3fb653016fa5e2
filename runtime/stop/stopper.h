// The side of a stop that asks for it. world.h has the protocol.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <array>
#include <span>

#include "runtime/observe/late_watch.h"
#include "runtime/stop/policy.h"

namespace stw::rt {

// One stop, from its request to its record. Its maker has claimed the world.
class Stopper {
 public:
  // `own` is the P that asks, which is not waited for; the supervisor has none.
  Stopper(const Policy& policy, Processor* own, Time requested);

  // Returns whether every P had stopped by `deadline`.
  bool stop(Time deadline, bool others_may_spin);
  // Goes on waiting, with another policy.
  bool insist(const Policy& policy, Time deadline);

  void run(FunctionRef<void(const WorldStop&)> work) const { work(WorldStop(entry_.work)); }

  // Restarts the world, and then completes the record.
  void restart(StopReason reason);

 private:
  Processors late() const { return {waiting_.data(), late_count_}; }
  Processors suspects() const;
  // Calls one of the policy's hooks, which began at `since`, and times it.
  template <class Hook>
  void ask(Time since, Hook hook);
  bool drop_arrivals();
  bool await_arrivals(Time deadline, Duration first_retry);
  void sleep_until(Time time);

  const Policy* policy_;
  Processor* const own_;
  const std::uint32_t epoch_;
  StopEntry& entry_;
  const Time requested_;
  Time stopped_;
  bool may_spin_ = false;
  LateWatch watch_;
  std::optional<PreciseSleeps> precise_sleeps_;
  // The Ps that were running. Those that have not yet arrived come first, then the latest arrivals.
  std::size_t late_count_ = 0;
  std::size_t last_count_ = 0;  // how many were late at the last look but one
  std::array<Processor*, kMaxProcessors> waiting_;
  std::array<Activity, kMaxProcessors> activities_;
};

}  // namespace stw::rt
