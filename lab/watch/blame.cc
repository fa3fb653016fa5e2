#include "lab/watch/blame.h"

#include <algorithm>

namespace stw::lab {
namespace {

// Without its code in the way, a thread that has had this much CPU would have stopped in its first
// time slice. So the slices that it went on to wait for are that code's doing too.
constexpr Duration kAmpleCpu = std::chrono::milliseconds(2);

// One late thread's evidence, in the form in which the runtime's own stops are judged.
class Case {
 public:
  Case(const ThreadStory& thread, Duration waited) : thread_(thread) {
    seen_.never_came = !thread.arrived;
    seen_.arrived = std::min(thread.arrived.value_or(waited), waited);
    add_samples();
    add_arrival();
    divide_time();
    seen_.glimpses = glimpses_;
    shares_.resize(glimpses_.size());
    verdict_ = rt::judge(seen_, shares_);
  }
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  const rt::Verdict& verdict() const { return verdict_; }

  std::vector<Stretch> stretches() const {
    std::vector<Stretch> all;
    for (const rt::Share& share : verdict_.shares) {
      all.push_back({share.until, share.cause, share.code, *copies_[share.glimpse]});
    }
    return all;
  }

 private:
  // What was seen after the arrival shows only Boehm's handler.
  bool is_in_time(Duration at) const { return at <= seen_.arrived; }

  bool was_seen(bool (*state)(const Look&)) const {
    return std::any_of(thread_.looks.begin(), thread_.looks.end(),
                       [&](const Look& look) { return is_in_time(look.at) && state(look); });
  }
  bool was_masked() const {
    return was_seen([](const Look& look) { return look.masked; });
  }

  void add_samples() {
    for (const PlaceSample& sample : thread_.samples) {
      if (!is_in_time(sample.at)) continue;
      const Code awake = sample.copy.at_syscall ? Code::kKernel : Code::kUnchecked;
      glimpses_.push_back({sample.at, sample.asleep ? Cause::kBlocked : Cause::kNoSafepoint,
                           sample.asleep ? Code::kAsleep : awake});
      copies_.push_back(&sample.copy);
    }
  }

  // Where a thread takes a signal that it had blocked is innocent code. But if the signal was only
  // waiting for the kernel to finish something, that is just the place.
  void add_arrival() {
    const std::optional<StackCopy>& copy = thread_.at_arrival;
    if (!copy || !(copy->at_syscall || copy->at_fault)) return;
    if (was_masked() || !was_seen([](const Look& look) { return !look.asleep; })) return;
    glimpses_.push_back(
        {seen_.arrived, copy->at_syscall ? Cause::kForeignCode : Cause::kPageFault, Code::kKernel});
    copies_.push_back(&*copy);
  }

  void divide_time() {
    // Each look stands for the time since the one before, and the last for the rest too.
    const Look* last = nullptr;
    for (const Look& look : thread_.looks) {
      if (!is_in_time(look.at)) break;
      if (look.asleep) seen_.asleep += look.at - (last ? last->at : Duration{});
      last = &look;
    }
    if (last == nullptr) return;
    if (last->asleep) seen_.asleep += seen_.arrived - last->at;
    const Duration awake = seen_.arrived - seen_.asleep;

    if (!thread_.clocked_at) {
      // There is no clock to go by, but a thread that gave a sample had a CPU and did not stop.
      (glimpses_.empty() ? seen_.runnable : seen_.running) = awake;
    } else if (thread_.cpu_used >= kAmpleCpu) {
      seen_.running = awake;
    } else {
      seen_.running = std::min(thread_.cpu_used, awake);
      // The time before its clock was first read counts as waiting only if it hardly ran
      // afterwards, and had no mask behind which to run before.
      const bool starved = 4 * thread_.cpu_used < seen_.arrived - *thread_.clocked_at;
      const Duration unknown = starved && !was_masked() ? Duration{} : *thread_.clocked_at;
      seen_.runnable = std::max(awake - seen_.running - unknown, Duration{});
    }
  }

  const ThreadStory& thread_;
  rt::Observations seen_;
  std::vector<rt::Glimpse> glimpses_;
  std::vector<const StackCopy*> copies_;  // one for each glimpse
  std::vector<rt::Share> shares_;
  rt::Verdict verdict_;
};

Blame name_thread(const StopStory& story, pid_t id) {
  Blame named;
  named.holdout.goroutine = id;
  named.holdout.name = thread_label(id, story.threads.at(id));
  return named;
}

}  // namespace

std::optional<Blame> blame(const StopStory& story) {
  const Duration waited = story.time_of(watch::EventKind::kStopped).value_or(story.seen_waiting);
  pid_t last = 0;
  Duration last_arrival = Duration::min();
  for (const auto& [id, thread] : story.threads) {
    if (id == story.collector || thread.arrived.value_or(waited) <= last_arrival) continue;
    last = id;
    last_arrival = thread.arrived.value_or(waited);
  }
  if (last == 0) return std::nullopt;
  Blame found = name_thread(story, last);
  if (waited < rt::kLate) return found;

  if (const std::optional<Cause> cause = rt::judge_stopper({waited, last_arrival})) {
    found = name_thread(story, story.collector);
    found.holdout.name = kStopperName;
    found.holdout.cause = cause;
    return found;
  }

  rt::Verdict best;
  for (const auto& [id, thread] : story.threads) {
    // One that came in the first half of the wait does not explain it.
    if (thread.looks.empty() || 2 * thread.arrived.value_or(waited) < last_arrival) continue;
    const Case suspect(thread, waited);
    if (!suspect.verdict().outranks(best)) continue;
    best = {suspect.verdict().cause, suspect.verdict().weight};
    found = name_thread(story, id);
    found.stretches = suspect.stretches();
  }
  // Barely late, and over before there was any evidence.
  if (best.cause == Cause::kUnknown && waited < 2 * rt::kLate) return found;
  found.holdout.cause = best.cause;
  return found;
}

}  // namespace stw::lab
