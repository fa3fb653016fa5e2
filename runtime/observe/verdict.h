// Decides why a stop was late, from what was seen of it. Nothing here looks at a thread or a clock,
// so a table of cases can test it; late_watch.h does the looking.
//
// Code is blamed only on the evidence of a sample, and the OS only on evidence that a thread could
// have run and did not. Without either, the cause is unknown.
#pragma once

#include <stwlab/records.h>
#include <stwlab/runtime/clock.h>

#include <span>

namespace stw::rt {

// Nothing touches a thread before it is this late.
inline constexpr Duration kLate = std::chrono::microseconds(100);

// Where a late thread was at one moment. Times count from the request.
struct Glimpse {
  Duration at{};
  Cause cause = Cause::kUnknown;
  Code code = Code::kUnknown;
  // How long the signal that took this sample went unanswered while the thread's CPU clock ran.
  Duration unanswered{};
  bool at_fault = false;  // it was about to repeat an instruction that had faulted
};

// All that was seen of one late thread.
struct Observations {
  Duration arrived{};  // or when the stop was given up
  bool never_came = false;
  Duration running{};
  Duration asleep{};
  Duration runnable{};                  // it could have run, and had no CPU
  std::span<const Glimpse> glimpses{};  // in order of time
};

// A stretch of the wait, from the end of the one before, for which one glimpse stands.
struct Share {
  Duration until;
  Cause cause;
  Code code;
  std::size_t glimpse;
};

struct Verdict {
  // Code is a better answer than a thread which that code kept off the CPU, and any is better than
  // none.
  bool outranks(const Verdict& other) const;
  bool blames_code() const { return cause != Cause::kOffCpu && cause != Cause::kUnknown; }

  Cause cause = Cause::kUnknown;
  Duration weight{};                // of the evidence for the cause
  std::span<const Share> shares{};  // of the time until the arrival; none unless code is blamed
};

// `room` has a place for each glimpse.
Verdict judge(const Observations& seen, std::span<Share> room);

// What the stopper did with the wait.
struct StopperTimes {
  Duration waited{};        // until it had seen every P stopped, or gave up
  Duration last_arrival{};  // equal to `waited` if some P never came
  Duration in_syscalls{};   // those with which the policy asks
  bool cpus_were_short = false;
};

// Empty unless the stopper itself, and no P, accounts for most of the wait.
std::optional<Cause> judge_stopper(const StopperTimes& times);

}  // namespace stw::rt
