#include "runtime/supervisor/freeze.h"

#include "runtime/scheduler/idle.h"
#include "runtime/stop/asking.h"
#include "runtime/stop/stopper.h"
#include "runtime/stop/world.h"
#include "runtime/supervisor/deadlock_watch.h"

namespace stw::rt {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// The run's own policy may be unable to stop a goroutine at all.
class Freeze final : public TrippingPolicy {
 public:
  constexpr explicit Freeze(SignalRequest request) : TrippingPolicy(Traits{}), request_(request) {}

  void retry(Mutators late) override {
    trip_guards(late);
    for (const Mutator* mutator : late) signal_mutator(*mutator, request_);
  }

 private:
  SignalRequest request_;
};

}  // namespace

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
  Freeze politely(kFreezeRequest);
  Freeze anywhere(kFreezeAnywhereRequest);
  world.spared.store(Spared::kEveryLockHolder);
  Stopper stopper(politely, nullptr, now(), cpus_are_short());
  if (stopper.stop(now() + kPatienceWithMutexes, false)) return;
  world.spared.store(Spared::kForeignLockHolders);
  if (stopper.insist(politely, now() + kPatience - kPatienceWithMutexes)) return;
  world.spared.store(Spared::kNobody);
  stopper.insist(anywhere, now() + kLastResort);
}

}  // namespace stw::rt
