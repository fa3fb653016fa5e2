#include "runtime/late_watch.h"

#include <algorithm>

#include "runtime/signals.h"

namespace stw::rt {
namespace {

using std::chrono::microseconds;

// Longer than it takes to return from the signal handler and reach a check that is near.
constexpr Duration kRanOn = microseconds(25);
constexpr Duration kAmpleCpu = microseconds(2000);
// procfs costs some microseconds a thread, which the late ones may need for themselves.
constexpr std::size_t kMaxProcfsThreads = 4;

struct Watched {
  Time requested;  // of the stop that this is about
  Machine* machine;
  Identity goroutine;
  Duration cpu_time;
  Duration running;
  Duration off_cpu;
  Duration blocked;
  Duration unanswered;  // running, by its clock, with a sample outstanding
  Time next_sample;
  int samples_asked;
  std::array<Duration, SampleSet::kCapacity> charges;  // the running time that each stands for
};

std::array<Watched, kMaxProcessors> watched;  // the stopper's

void begin_watching(Processor& p, Time requested) {
  Watched& w = watched[p.id];
  w = {};
  w.requested = requested;
  w.machine = p.machine.load();
  w.cpu_time = w.machine->probe.cpu_time();
  w.machine->samples->taken.store(0);
  if (const Goroutine* g = p.goroutine.load()) w.goroutine.copy_from(*g);
}

// A sample costs the thread some microseconds, so they come ever more rarely.
Time next_sample_after(Time requested, Time time) {
  const Duration late = time - requested;
  return time + (late < microseconds(1000) ? 3 * late : late / 2);
}

void charge_running(Watched& w, Duration interval, Time time) {
  const int taken = w.machine->samples->taken.load(std::memory_order_acquire);
  if (taken < w.samples_asked) {
    w.unanswered += interval;
    return;
  }
  // A signal waits that long only for the kernel, or for a hypervisor that has taken the CPU.
  if (taken > 0 && w.machine->samples->running[taken - 1].at_syscall) {
    interval += std::exchange(w.unanswered, {});
  }
  w.off_cpu += std::exchange(w.unanswered, {});
  if (time >= w.next_sample && w.samples_asked < SampleSet::kCapacity) {
    ++w.samples_asked;
    w.next_sample = next_sample_after(w.requested, time);
    send_signal(*w.machine, kSampleRequest);
  }
  w.running += interval;
  w.charges[w.samples_asked - 1] += interval;
}

// Returns whether the thread is asleep.
bool charge_waiting(Watched& w, const Processor& p, Duration interval, bool ask_procfs) {
  const std::optional<Registers> asleep = ask_procfs ? w.machine->probe.asleep_at() : std::nullopt;
  // A thread that has stopped meanwhile sleeps too, and so may one that waits for a runtime lock.
  if (asleep && p.is(ProcessorState::kRunning) &&
      __atomic_load_n(w.machine->region_depth, __ATOMIC_RELAXED) == 0) {
    w.blocked += interval;
    w.machine->samples->asleep.capture(*asleep, p.goroutine.load());
  } else {
    w.off_cpu += interval;
  }
  return asleep.has_value();
}

struct Verdict {
  Cause cause = Cause::kOffCpu;
  Duration charge{};
  const Sample* sample = nullptr;
};

// The cause with the most running time, and its heaviest sample.
Verdict judge_samples(const Watched& w, Time until) {
  const SampleSet& samples = *w.machine->samples;
  const int taken = std::min(samples.taken.load(std::memory_order_acquire), w.samples_asked);
  Verdict best;
  for (const Cause cause :
       {Cause::kNotAsked, Cause::kNoSafepoint, Cause::kForeignCode, Cause::kRuntime}) {
    Verdict verdict{cause};
    Duration heaviest{};
    for (int i = 0; i < taken; ++i) {
      const Sample& sample = samples.running[i];
      if (sample.cause != cause || (!sample.at_syscall && until - sample.taken_at < kRanOn))
        continue;
      const bool in_kernel = sample.at_syscall && i == w.samples_asked - 1;
      const Duration charge = w.charges[i] + (in_kernel ? w.unanswered : Duration{});
      verdict.charge += charge;
      if (charge > heaviest) std::tie(heaviest, verdict.sample) = std::pair(charge, &sample);
    }
    if (verdict.charge > best.charge) best = verdict;
  }
  return best;
}

Verdict judge(const Processor& p, const StopEntry& entry) {
  const Watched& w = watched[p.id];
  if (w.requested != entry.requested) return {};
  Time arrived = entry.slot(p.id).arrived.load(std::memory_order_relaxed);
  if (arrived == Time{} || arrived > entry.stopped) arrived = entry.stopped;

  Verdict verdict = judge_samples(w, arrived);
  const bool in_kernel = verdict.sample != nullptr && verdict.sample->at_syscall;
  const Duration running = verdict.sample == nullptr ? Duration{}
                           : in_kernel               ? w.running + w.unanswered
                                                     : w.running;
  // From the arrival on, it was the stopper that lacked a CPU.
  const Duration off_cpu =
      w.off_cpu + (in_kernel ? Duration{} : w.unanswered) + (entry.stopped - arrived);
  if (w.blocked > running && w.blocked > off_cpu) {
    return {Cause::kBlocked, w.blocked, &w.machine->samples->asleep};
  }
  // One that had plenty of CPU and never came would not have come with more.
  if (running > off_cpu || (entry.timed_out && running >= kAmpleCpu))
    return {verdict.cause, running, verdict.sample};
  return {Cause::kOffCpu, w.off_cpu};
}

}  // namespace

void LateWatch::look(std::span<Processor* const> late, Time time) {
  // The first look only reads the clocks; the second answers for all the time until then.
  const bool first = last_look_ == Time{};
  const Duration elapsed = time - last_look_;
  for (Processor* p : late) {
    Watched& w = watched[p->id];
    if (first || w.machine != p->machine.load()) {
      begin_watching(*p, requested_);
      continue;
    }
    const Duration cpu_time = w.machine->probe.cpu_time();
    const Duration used = cpu_time - std::exchange(w.cpu_time, cpu_time);
    const Duration charged = w.running + w.off_cpu + w.blocked + w.unanswered;
    const Duration interval = time - requested_ - charged;
    if (10 * used >= 9 * elapsed) {
      charge_running(w, interval, time);
      continue;
    }
    // Less than this may be no more than the handling of our own signals.
    const bool ran = 2 * used >= elapsed || (used >= kLate && 4 * used >= elapsed);
    const Duration running = ran ? std::min(used, interval) : Duration{};
    const bool asleep = charge_waiting(w, *p, interval - running, late.size() <= kMaxProcfsThreads);
    if (ran && !asleep) charge_running(w, running, time);
  }
  last_look_ = time;
  next_look_ = time + (first ? kLate / 2 : std::max(kLate, (time - requested_) / 16));
}

const Diagnosis* LateWatch::diagnose(std::span<Processor* const> suspects,
                                     const StopEntry& entry) const {
  const Duration waited = entry.stopped - requested_;
  if (waited < kLate || suspects.empty()) return nullptr;

  // Among several, one that ran or slept is a better answer than one that it kept off the CPU.
  const Processor* culprit = nullptr;
  Verdict verdict;
  const auto rank = [](const Verdict& v) { return std::pair(v.cause != Cause::kOffCpu, v.charge); };
  for (const Processor* p : suspects) {
    if (const Verdict next = judge(*p, entry); culprit == nullptr || rank(next) > rank(verdict)) {
      culprit = p;
      verdict = next;
    }
  }
  // Barely late, and over before there was any evidence.
  if (verdict.charge == Duration{} && waited < 2 * kLate && !entry.timed_out) return nullptr;

  Diagnosis diagnosis{culprit->id, {}, verdict.cause, {}};
  if (const Watched& w = watched[culprit->id]; w.requested == requested_) {
    diagnosis.goroutine = w.goroutine;
  } else if (const Goroutine* g = culprit->goroutine.load()) {
    diagnosis.goroutine.copy_from(*g);
  }
  if (verdict.sample != nullptr) diagnosis.snapshot = verdict.sample->snapshot();
  return keep(diagnosis);
}

}  // namespace stw::rt
