#include "runtime/observe/verdict.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace stw::rt {
namespace {

using std::chrono::microseconds;

// Longer than it takes to return from the signal handler and reach a check that is near.
constexpr Duration kRanOn = microseconds(25);
// A thread that ran or slept for this long and never came would not have come with more CPU.
constexpr Duration kAmple = microseconds(2000);

bool was_in_kernel(const Glimpse& glimpse) {
  return glimpse.code == Code::kKernel || glimpse.at_fault;
}

// What the glimpse is evidence of, if anything. A thread that stopped at once afterwards was only
// passing through that code, unless the kernel had held it there.
std::optional<Glimpse> as_evidence(Glimpse glimpse, Duration arrived) {
  const bool ran_on = arrived - glimpse.at >= kRanOn;
  if (ran_on || glimpse.code == Code::kKernel || glimpse.code == Code::kAsleep) return glimpse;
  if (!glimpse.at_fault) return std::nullopt;
  glimpse.code = Code::kKernel;
  if (glimpse.cause == Cause::kNoSafepoint) glimpse.cause = Cause::kPageFault;
  return glimpse;
}

// Each piece of evidence stands for the time that is nearer to it than to any other. One whose
// signal had to wait for the kernel stands for the moment at which that signal was sent too.
std::span<const Share> share_out(const Observations& seen, std::span<Share> room) {
  std::size_t count = 0;
  Duration previous{};
  for (std::size_t index = 0; index < seen.glimpses.size(); ++index) {
    const std::optional<Glimpse> evidence = as_evidence(seen.glimpses[index], seen.arrived);
    if (!evidence) continue;
    const Duration since = evidence->at - evidence->unanswered;
    if (count > 0)
      room[count - 1].until = std::clamp((previous + since) / 2, previous, seen.arrived);
    room[count++] = {seen.arrived, evidence->cause, evidence->code, index};
    previous = std::clamp(evidence->at, previous, seen.arrived);
  }
  return room.first(count);
}

Cause heaviest_cause(std::span<const Share> shares) {
  std::array<Duration, static_cast<std::size_t>(Cause::kUnknown) + 1> totals{};
  Duration from{};
  for (const Share& share : shares) {
    totals[static_cast<std::size_t>(share.cause)] += share.until - from;
    from = share.until;
  }
  return static_cast<Cause>(std::max_element(totals.begin(), totals.end()) - totals.begin());
}

}  // namespace

bool Verdict::outranks(const Verdict& other) const {
  const auto rank = [](const Verdict& verdict) {
    return std::tuple(verdict.blames_code(), verdict.cause != Cause::kUnknown, verdict.weight);
  };
  return rank(*this) > rank(other);
}

Verdict judge(const Observations& seen, std::span<Share> room) {
  Duration in_code = seen.running + seen.asleep;
  for (const Glimpse& glimpse : seen.glimpses) {
    if (was_in_kernel(glimpse)) in_code += glimpse.unanswered;
  }
  const std::span<const Share> shares = share_out(seen, room);
  // Looks stop short of the arrival, so a third of the wait is as much as a brief one can show.
  const auto explains_wait = [&](Duration part) { return 3 * part >= seen.arrived; };
  const bool is_mostly_code = in_code > seen.runnable && explains_wait(in_code);
  if (!shares.empty() && (is_mostly_code || (seen.never_came && in_code >= kAmple))) {
    return {heaviest_cause(shares), in_code, shares};
  }
  if (seen.runnable >= in_code && explains_wait(seen.runnable)) {
    return {Cause::kOffCpu, seen.runnable};
  }
  return {};
}

std::optional<Cause> judge_stopper(const StopperTimes& times) {
  if (2 * times.in_syscalls > times.waited) {
    // A signal wakes its target, which then takes the sender's CPU if there is no other.
    return times.cpus_were_short ? Cause::kOffCpu : Cause::kRuntime;
  }
  // With every P stopped, all that the stopper lacked was a CPU on which to see it.
  if (2 * times.last_arrival < times.waited) return Cause::kOffCpu;
  return std::nullopt;
}

}  // namespace stw::rt
