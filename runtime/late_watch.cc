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
// Samples thin out, so this many stand for some 95% of the time.
constexpr std::size_t kMaxEvidence = 8;

// The time that each of a thread's samples stands for.
using Charges = std::array<Duration, SampleSet::kCapacity>;

struct Series {
  bool wants_another(Time time) const { return time >= next && count < SampleSet::kCapacity; }

  // A sample can cost the thread some microseconds, so they come ever more rarely.
  void add(Time requested, Time time) {
    ++count;
    const Duration late = time - requested;
    next = time + (late < microseconds(1000) ? 3 * late : late / 2);
  }

  void charge_latest(Duration interval) {
    total += interval;
    charges[std::max(count - 1, 0)] += interval;
  }

  int count;
  Time next;
  Duration total;
  Charges charges;
};

struct Watched {
  Time requested;  // of the stop that this is about
  Machine* machine;
  Identity goroutine;
  Duration cpu_time;               // at the latest look
  Duration cpu_time_when_sampled;  // asleep
  Series running;
  Series blocked;
  Duration off_cpu;
  Duration unanswered;  // running, by its clock, with a sample outstanding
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

void charge_running(Watched& w, Duration interval, Time time) {
  const int taken = w.machine->samples->taken.load(std::memory_order_acquire);
  if (taken < w.running.count) {
    w.unanswered += interval;
    return;
  }
  // A signal waits that long only for the kernel, or for a hypervisor that has taken the CPU.
  if (taken > 0 && w.machine->samples->running[taken - 1].at_syscall) {
    interval += std::exchange(w.unanswered, {});
  }
  w.off_cpu += std::exchange(w.unanswered, {});
  if (w.running.wants_another(time)) {
    w.running.add(w.requested, time);
    send_signal(*w.machine, kSampleRequest);
  }
  w.running.charge_latest(interval);
}

void sample_sleep(Watched& w, const Processor& p, const Registers& at, Time time) {
  const bool has_moved = w.cpu_time != w.cpu_time_when_sampled;
  if (!has_moved || !w.blocked.wants_another(time) || !at.has(Registers::kRip)) return;
  w.machine->samples->asleep[w.blocked.count].capture(at, p.goroutine.load());
  // If it has woken since this look began, the stack need not match the registers.
  if (w.machine->probe.cpu_time() != w.cpu_time) return;
  w.cpu_time_when_sampled = w.cpu_time;
  w.blocked.add(w.requested, time);
}

// Returns whether the thread is asleep.
bool charge_waiting(Watched& w, const Processor& p, Duration interval, Time time, bool ask_procfs) {
  const std::optional<Registers> asleep = ask_procfs ? w.machine->probe.asleep_at() : std::nullopt;
  // A thread that has stopped meanwhile sleeps too, and so may one that waits for a runtime lock.
  if (asleep && p.is(ProcessorState::kRunning) &&
      __atomic_load_n(w.machine->region_depth, __ATOMIC_RELAXED) == 0) {
    w.blocked.charge_latest(interval);
    sample_sleep(w, p, *asleep, time);
  } else {
    w.off_cpu += interval;
  }
  return asleep.has_value();
}

struct Verdict {
  // Null if there is none.
  const Sample* heaviest_sample() const {
    const auto* heaviest = std::max_element(charges.begin(), charges.begin() + samples.size());
    return samples.empty() ? nullptr : &samples[heaviest - charges.begin()];
  }

  Cause cause = Cause::kOffCpu;
  Duration charge{};
  std::span<const Sample> samples{};
  Charges charges{};  // zero for a sample that is no evidence of this cause
};

// The cause with the most running time.
Verdict judge_samples(const Watched& w, Time until) {
  const SampleSet& set = *w.machine->samples;
  const int taken = std::min(set.taken.load(std::memory_order_acquire), w.running.count);
  Verdict best;
  for (const Cause cause :
       {Cause::kNotAsked, Cause::kNoSafepoint, Cause::kForeignCode, Cause::kRuntime}) {
    Verdict verdict{.cause = cause, .samples = std::span(set.running).first(taken)};
    for (int i = 0; i < taken; ++i) {
      const Sample& sample = set.running[i];
      if (sample.cause != cause || (!sample.at_syscall && until - sample.taken_at < kRanOn))
        continue;
      const bool in_kernel = sample.at_syscall && i == w.running.count - 1;
      verdict.charges[i] = w.running.charges[i] + (in_kernel ? w.unanswered : Duration{});
      verdict.charge += verdict.charges[i];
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
  const Sample* heaviest = verdict.heaviest_sample();
  const bool in_kernel = heaviest != nullptr && heaviest->at_syscall;
  verdict.charge = heaviest == nullptr ? Duration{}
                   : in_kernel         ? w.running.total + w.unanswered
                                       : w.running.total;
  // From the arrival on, it was the stopper that lacked a CPU.
  const Duration off_cpu =
      w.off_cpu + (in_kernel ? Duration{} : w.unanswered) + (entry.stopped - arrived);
  if (w.blocked.total > verdict.charge && w.blocked.total > off_cpu) {
    return {Cause::kBlocked, w.blocked.total,
            std::span(w.machine->samples->asleep).first(w.blocked.count), w.blocked.charges};
  }
  // One that had plenty of CPU and never came would not have come with more.
  if (verdict.charge > off_cpu || (entry.timed_out && verdict.charge >= kAmpleCpu)) return verdict;
  return {Cause::kOffCpu, w.off_cpu};
}

// Fills `room` with the heaviest samples, in order.
std::span<Evidence> gather_evidence(Verdict verdict, std::span<Evidence> room) {
  std::size_t count = 0;
  for (; count < room.size() && !verdict.samples.empty(); ++count) {
    const Sample& sample = *verdict.heaviest_sample();
    const Duration charge = std::exchange(verdict.charges[&sample - verdict.samples.data()], {});
    if (charge == Duration{}) break;
    room[count] = {sample.snapshot(), charge};
  }
  return room.first(count);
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
    const Duration charged = w.running.total + w.blocked.total + w.off_cpu + w.unanswered;
    const Duration interval = time - requested_ - charged;
    if (10 * used >= 9 * elapsed) {
      charge_running(w, interval, time);
      continue;
    }
    // Less than this may be no more than the handling of our own signals.
    const bool ran = 2 * used >= elapsed || (used >= kLate && 4 * used >= elapsed);
    const Duration running = ran ? std::min(used, interval) : Duration{};
    const bool asleep =
        charge_waiting(w, *p, interval - running, time, late.size() <= kMaxProcfsThreads);
    if (ran && !asleep) charge_running(w, running, time);
  }
  last_look_ = time;
  next_look_ = time + (first ? kLate / 2 : std::max(kLate, (time - requested_) / 16));
}

const Diagnosis* LateWatch::diagnose(std::span<Processor* const> suspects,
                                     const StopEntry& entry) const {
  const Duration waited = entry.stopped - requested_;
  if (waited < kLate) return nullptr;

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

  std::array<Evidence, kMaxEvidence> evidence;
  Diagnosis diagnosis{culprit->id, {}, verdict.cause, gather_evidence(verdict, evidence)};
  if (const Watched& w = watched[culprit->id]; w.requested == requested_) {
    diagnosis.goroutine = w.goroutine;
  } else if (const Goroutine* g = culprit->goroutine.load()) {
    diagnosis.goroutine.copy_from(*g);
  }
  return keep(diagnosis);
}

}  // namespace stw::rt
