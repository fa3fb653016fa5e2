#include "runtime/observe/late_watch.h"

#include <algorithm>
#include <utility>

#include "runtime/mutator/signals.h"

namespace stw::rt {
namespace {

using std::chrono::microseconds;

constexpr std::size_t kMaxGlimpses = 128;  // they thin out, so these last for about a minute
constexpr std::size_t kScratchBytes = std::size_t{64} << 20;

// Holds the stacks that were copied during the current stop.
std::span<std::byte> scratch;
std::size_t scratch_used;

std::optional<Duration> quickest_signal;  // of the whole run

std::span<std::byte> scratch_room() {
  return scratch.subspan(scratch_used, std::min(kSampledStackBytes, scratch.size() - scratch_used));
}

// A procfs read or a signal takes some microseconds, for which the stopper sees no arrival. So a
// look affords only a few, and the late threads take turns.
class Budget {
 public:
  explicit Budget(Duration waited) : left_(4 + waited / microseconds(500)) {}
  bool spend() { return left_-- > 0; }
  bool is_spent() const { return left_ <= 0; }

 private:
  std::int64_t left_;
};

// One late thread. Only the stopper touches it.
class Watched {
 public:
  void begin(const Mutator& mutator, Time requested) {
    now_ = {.requested = requested, .thread = mutator.thread.load()};
    now_.cpu_time = probe().cpu_time();
    if (const Task* task = mutator.task.load()) now_.goroutine.copy_from(*task);
  }

  bool is_about(Time requested) const { return now_.requested == requested; }
  bool follows(const Mutator& mutator) const { return now_.thread == mutator.thread.load(); }
  const Identity& goroutine() const { return now_.goroutine; }
  const StackSnapshot& snapshot(std::size_t glimpse) const { return snapshots_[glimpse]; }

  // `elapsed` has passed since the last look. The first charge is for all the time until `time`.
  void look(const Mutator& mutator, Time time, Duration elapsed, Budget& budget) {
    const Duration waited = time - now_.requested;
    const Duration interval = waited - std::exchange(now_.charged_until, waited);
    collect_sample();
    const Duration cpu_time = probe().cpu_time();
    const Duration used = cpu_time - std::exchange(now_.cpu_time, cpu_time);
    const Duration running =
        probe().has_fine_clock() ? running_part(interval, used, elapsed) : Duration{};
    charge_running(running);
    now_.unexplained += interval - running;
    if (running < interval && !(budget.spend() && ask_procfs(mutator, waited))) return;
    if (wants_glimpse(waited) && budget.spend()) request_sample(mutator, waited);
  }

  Observations conclude(Duration arrived, bool never_came) {
    collect_sample();
    // No look had time for this last stretch, so the thread is taken to have stayed as it was.
    if (now_.last_state != nullptr)
      now_.seen.*now_.last_state += std::exchange(now_.unexplained, {});
    Observations seen = now_.seen;
    seen.arrived = arrived;
    seen.never_came = never_came;
    seen.glimpses = std::span(glimpses_).first(now_.glimpses);
    return seen;
  }

 private:
  const ThreadProbe& probe() const { return now_.thread->probe; }
  SampleSet& samples() const { return *now_.thread->samples; }

  static Duration running_part(Duration interval, Duration used, Duration elapsed) {
    if (10 * used >= 9 * elapsed) return interval;
    // Less than this may be no more than the handling of our own signals.
    const bool ran = 2 * used >= elapsed || (used >= kLate && 4 * used >= elapsed);
    return ran ? std::min(used, interval) : Duration{};
  }

  // A signal goes unanswered for long only in the kernel, or while a hypervisor has the CPU.
  void charge_running(Duration running) {
    (now_.awaits_sample ? now_.unanswered : now_.seen.running) += running;
  }

  // Explains the time for which the clock did not show it running. Returns whether it is awake.
  bool ask_procfs(const Mutator& mutator, Duration waited) {
    const std::optional<Registers> asleep = probe().asleep_at();
    // A thread that has stopped meanwhile sleeps too.
    if (!mutator.is(MutatorState::kRunning)) return false;
    const bool answers_signals = !probe().has_fine_clock() && !now_.awaits_sample;
    now_.last_state = asleep            ? &Observations::asleep
                      : answers_signals ? &Observations::running
                                        : &Observations::runnable;
    now_.seen.*now_.last_state += std::exchange(now_.unexplained, {});
    if (asleep && wants_glimpse(waited)) sample_sleep(mutator, *asleep, waited);
    return !asleep;
  }

  bool wants_glimpse(Duration waited) const {
    return waited >= now_.next_glimpse && now_.glimpses < kMaxGlimpses;
  }

  void add_glimpse(const Glimpse& glimpse, const StackSnapshot& in_scratch) {
    if (now_.glimpses == kMaxGlimpses) return;
    scratch_used += (in_scratch.stack.size() + 7) / 8 * 8;
    glimpses_[now_.glimpses] = glimpse;
    snapshots_[now_.glimpses++] = in_scratch;
    // A signal costs the thread about as long as it takes to arrive: some microseconds, but far
    // more under an emulated kernel. This keeps that cost to a few percent of the wait.
    const Duration affordable = 40 * quickest_signal.value_or(Duration{});
    now_.next_glimpse =
        glimpse.at + std::max<Duration>({microseconds(400), affordable, glimpse.at / 12});
  }

  // Empty unless the thread is inside one and the same interruptible call throughout.
  std::optional<StackSnapshot> sample_call(const Mutator& mutator) const {
    const std::uint32_t call = now_.thread->calls.load();
    if (call % 2 == 0) return std::nullopt;
    Registers site;
    copy_racily(&site, &now_.thread->call_site, sizeof site);
    const StackSnapshot snapshot =
        copy_stack(site, *now_.thread, mutator.task.load(), scratch_room());
    if (now_.thread->calls.load() != call) return std::nullopt;
    return snapshot;
  }

  // procfs gives no frame pointer, and the unwinder's guess at one can be misled by a stale word.
  // That of an interruptible call leads to its caller, whether or not libc keeps frames too.
  void add_frame_pointer(Registers& at) const {
    if (now_.thread->calls.load() % 2 == 0) return;
    std::uintptr_t frame = 0;
    copy_racily(&frame, &now_.thread->call_site.values[Registers::kRbp], sizeof frame);
    at.set(Registers::kRbp, frame);
  }

  void sample_sleep(const Mutator& mutator, Registers at, Duration waited) {
    add_frame_pointer(at);
    StackSnapshot snapshot = copy_stack(at, *now_.thread, mutator.task.load(), scratch_room());
    // If it has woken since this look began, the stack need not match the registers.
    const bool is_good = at.has(Registers::kRip) && probe().cpu_time() == now_.cpu_time;
    if (!is_good) snapshot = sample_call(mutator).value_or(StackSnapshot{});
    if (at.has(Registers::kRip) && !snapshot.registers.has(Registers::kRip)) return;
    // The runtime's own locks sleep only once their owner has long been off its CPU.
    const bool in_runtime = __atomic_load_n(now_.thread->region_depth, __ATOMIC_RELAXED) != 0;
    add_glimpse({waited, in_runtime ? Cause::kRuntime : Cause::kBlocked,
                 in_runtime ? Code::kRuntime : Code::kAsleep},
                snapshot);
  }

  void request_sample(const Mutator& mutator, Duration waited) {
    if (now_.awaits_sample) return;
    if (const std::optional<StackSnapshot> in_call = sample_call(mutator)) {
      // One that could run and does not is only waiting to return from the call.
      if (now_.last_state == &Observations::runnable && now_.seen.running == Duration{}) return;
      return add_glimpse({waited, if_asked(*now_.thread, Cause::kForeignCode), Code::kKernel},
                         *in_call);
    }
    samples().taken.store(false);
    now_.signalled_at = now();
    // It is refused if the thread has just entered such a call.
    now_.awaits_sample = send_signal(*now_.thread, kSampleRequest) ||
                         (now_.thread->signal_requests.load() & kSampleRequest) != 0;
  }

  void collect_sample() {
    if (!now_.awaits_sample || !samples().taken.load(std::memory_order_acquire)) return;
    now_.awaits_sample = false;
    const SampleSet& sample = samples();
    // The first signals of a run may all have waited for a CPU, so they count only up to a bound.
    const Duration latency = std::min<Duration>(sample.taken_at - now_.signalled_at, kLate);
    quickest_signal = std::min(quickest_signal.value_or(latency), latency);
    const std::span<std::byte> room = scratch_room();
    const std::size_t bytes = std::min(room.size(), sample.snapshot.stack.size());
    std::copy_n(sample.snapshot.stack.begin(), bytes, room.begin());
    add_glimpse({sample.taken_at - now_.requested, sample.cause, sample.code,
                 std::exchange(now_.unanswered, {}), sample.at_fault},
                {sample.snapshot.registers, room.first(bytes)});
  }

  // All that begin() resets. The arrays are too large to clear while the world waits.
  struct {
    Time requested;
    MutatorThread* thread;
    Identity goroutine{};
    Duration cpu_time{};  // at the latest look
    Duration charged_until{};
    Duration unexplained{};
    Duration unanswered{};
    Duration next_glimpse{};
    Duration Observations::* last_state = nullptr;  // as procfs last gave it
    bool awaits_sample = false;
    Time signalled_at{};
    std::size_t glimpses = 0;
    Observations seen{};
  } now_;
  std::array<Glimpse, kMaxGlimpses> glimpses_;
  std::array<StackSnapshot, kMaxGlimpses> snapshots_;
};

Watched* watched;  // one for each mutator

Duration arrival_of(const Mutator& mutator, const StopEntry& entry) {
  const Time arrived = entry.slot(mutator.id).arrived.load(std::memory_order_relaxed);
  return (arrived == Time{} ? entry.stopped : std::min(arrived, entry.stopped)) - entry.requested;
}

Verdict verdict_on(const Mutator& mutator, const StopEntry& entry, std::span<Share> room) {
  if (!watched[mutator.id].is_about(entry.requested)) return {};
  const Duration arrived = arrival_of(mutator, entry);
  const bool never_came = entry.timed_out && entry.requested + arrived == entry.stopped;
  return judge(watched[mutator.id].conclude(arrived, never_came), room);
}

Identity identity_of(const Mutator& mutator, const StopEntry& entry) {
  if (watched[mutator.id].is_about(entry.requested)) return watched[mutator.id].goroutine();
  Identity identity{};
  if (const Task* task = mutator.task.load()) identity.copy_from(*task);
  return identity;
}

}  // namespace

void reserve_late_watch() {
  watched = static_cast<Watched*>(reserve_memory(settings.procs * sizeof(Watched), "samples"));
  scratch = {static_cast<std::byte*>(reserve_memory(kScratchBytes, "samples")), kScratchBytes};
}

void LateWatch::look(Mutators late, Time time) {
  // The first look only reads the clocks.
  const bool first = last_look_ == Time{};
  if (first) scratch_used = 0;
  Budget budget(time - requested_);
  const std::size_t start = turn_;
  for (std::size_t i = 0; i < late.size(); ++i) {
    const Mutator& mutator = *late[(start + i) % late.size()];
    if (!budget.is_spent()) ++turn_;
    if (first || !watched[mutator.id].follows(mutator)) {
      watched[mutator.id].begin(mutator, requested_);
    } else {
      watched[mutator.id].look(mutator, time, time - last_look_, budget);
    }
  }
  last_look_ = time;
  next_look_ = time + (first ? kLate / 2 : std::max(kLate, (time - requested_) / 32));
}

const Diagnosis* LateWatch::diagnose(Mutators suspects, const Mutator& own, const StopEntry& entry,
                                     bool cpus_were_short) const {
  const Duration waited = entry.stopped - requested_;
  if (waited < kLate) return nullptr;

  StopperTimes times{waited, {}, asking_, cpus_were_short};
  for (const Mutator* mutator : suspects) {
    times.last_arrival = std::max(times.last_arrival, arrival_of(*mutator, entry));
  }
  if (const std::optional<Cause> cause = judge_stopper(times)) {
    return keep({.p = own.id, .goroutine = identity_of(own, entry), .cause = *cause});
  }

  std::array<Share, kMaxGlimpses> room;
  const Mutator* culprit = suspects.front();
  Verdict best;
  for (const Mutator* mutator : suspects) {
    const Verdict verdict = verdict_on(*mutator, entry, room);
    if (!verdict.outranks(best)) continue;
    culprit = mutator;
    best = verdict;
  }
  // Barely late, and over before there was any evidence.
  if (best.cause == Cause::kUnknown && waited < 2 * kLate && !entry.timed_out) return nullptr;

  const auto late_threads = std::ranges::count_if(mutators, [&](const Mutator* mutator) {
    return verdict_on(*mutator, entry, room).blames_code();
  });
  std::array<Evidence, kMaxGlimpses> evidence;
  const std::span<const Share> shares = verdict_on(*culprit, entry, room).shares;
  std::transform(shares.begin(), shares.end(), evidence.begin(), [&](const Share& share) {
    return Evidence{watched[culprit->id].snapshot(share.glimpse), share.until, share.cause,
                    share.code};
  });
  return keep({culprit->id, identity_of(*culprit, entry), best.cause,
               static_cast<int>(late_threads), std::span(evidence).first(shares.size())});
}

}  // namespace stw::rt
