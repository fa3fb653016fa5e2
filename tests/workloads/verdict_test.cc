#include "runtime/observe/verdict.h"

#include <gtest/gtest.h>

#include <vector>

namespace stw::rt {
namespace {

using namespace std::chrono_literals;

Glimpse in_loop(Duration at) { return {at, Cause::kNoSafepoint, Code::kChecked}; }
Glimpse in_library(Duration at) { return {at, Cause::kForeignCode, Code::kLibrary}; }
Glimpse asleep(Duration at) { return {at, Cause::kBlocked, Code::kAsleep}; }

struct Case {
  const char* what;
  Observations seen;
  std::vector<Glimpse> glimpses;
  Cause cause;
  std::vector<Duration> shares_end_at = {};
};

// clang-format off
const std::vector<Case> kCases{
  {"a loop", {.arrived = 5ms, .running = 5ms}, {in_loop(1ms)}, Cause::kNoSafepoint, {5ms}},
  {"a loop, then a longer call", {.arrived = 10ms, .running = 10ms},
   {in_loop(1ms), in_library(3ms), in_library(7ms)}, Cause::kForeignCode, {2ms, 5ms, 10ms}},
  {"a sleep", {.arrived = 5ms, .asleep = 5ms}, {asleep(100us)}, Cause::kBlocked, {5ms}},
  {"short sleeps in a loop, whose wake-ups are slow",
   {.arrived = 9ms, .running = 3ms, .asleep = 2ms, .runnable = 4ms},
   {in_loop(1ms), asleep(3ms), in_loop(5ms)}, Cause::kNoSafepoint, {2ms, 4ms, 9ms}},
  {"no CPU", {.arrived = 4ms, .runnable = 4ms}, {}, Cause::kOffCpu},
  {"no CPU, and a sample on its way to the check", {.arrived = 4ms, .runnable = 3900us},
   {in_loop(3995us)}, Cause::kOffCpu},
  {"a short loop that mostly had no CPU", {.arrived = 4ms, .running = 300us, .runnable = 3700us},
   {in_loop(100us)}, Cause::kOffCpu},
  {"an endless loop that mostly had no CPU",
   {.arrived = 100ms, .never_came = true, .running = 10ms, .runnable = 90ms},
   {in_loop(1ms)}, Cause::kNoSafepoint, {100ms}},
  {"one page fault", {.arrived = 3ms, .running = 100us},
   {{2995us, Cause::kNoSafepoint, Code::kChecked, 2800us, true}}, Cause::kPageFault, {3ms}},
  {"a page fault in a loop that goes on", {.arrived = 6ms, .running = 3ms},
   {{3ms, Cause::kNoSafepoint, Code::kChecked, 2800us, true}}, Cause::kNoSafepoint, {6ms}},
  {"a long syscall, after a little of a loop", {.arrived = 10ms, .running = 1ms},
   {in_loop(100us), {9995us, Cause::kForeignCode, Code::kKernel, 9ms}}, Cause::kForeignCode,
   {547'500ns, 10ms}},
  {"a signal that went unanswered, with nothing to explain it", {.arrived = 3ms, .running = 100us},
   {{2995us, Cause::kNoSafepoint, Code::kChecked, 2800us}}, Cause::kUnknown},
  {"a thread that blocks the signal", {.arrived = 1s, .never_came = true, .running = 100us}, {},
   Cause::kUnknown},
  {"a stopper that looked once, and then had no CPU", {.arrived = 5ms, .runnable = 100us}, {},
   Cause::kUnknown},
  {"nothing seen", {.arrived = 5ms}, {}, Cause::kUnknown},
};
// clang-format on

TEST(Verdict, FollowsTheEvidence) {
  for (const Case& test : kCases) {
    Observations seen = test.seen;
    seen.glimpses = test.glimpses;
    std::vector<Share> room(test.glimpses.size());
    const Verdict verdict = judge(seen, room);
    EXPECT_EQ(verdict.cause, test.cause) << test.what;
    std::vector<Duration> ends;
    for (const Share& share : verdict.shares) ends.push_back(share.until);
    EXPECT_EQ(ends, test.shares_end_at) << test.what;
  }
}

TEST(Verdict, PrefersCodeToTheThreadsThatItStarves) {
  const Verdict code{Cause::kNoSafepoint, 1ms};
  const Verdict starved{Cause::kOffCpu, 9ms};
  EXPECT_TRUE(code.outranks(starved));
  EXPECT_TRUE(starved.outranks({}));
  EXPECT_TRUE((Verdict{Cause::kBlocked, 2ms}.outranks(code)));
  EXPECT_FALSE(code.outranks(code));
}

TEST(Verdict, BlamesTheStopperOnlyForItsOwnTime) {
  EXPECT_EQ(judge_stopper({.waited = 3ms, .last_arrival = 2990us, .in_syscalls = 10us}),
            std::nullopt);
  EXPECT_EQ(judge_stopper({.waited = 3ms, .last_arrival = 1us, .in_syscalls = 2990us}),
            Cause::kRuntime);
  EXPECT_EQ(judge_stopper({.waited = 3ms, .last_arrival = 2995us, .in_syscalls = 2990us}),
            Cause::kRuntime);
  EXPECT_EQ(judge_stopper({.waited = 3ms, .in_syscalls = 2990us, .cpus_were_short = true}),
            Cause::kOffCpu);
  EXPECT_EQ(judge_stopper({.waited = 3ms, .last_arrival = 1ms}), Cause::kOffCpu);
}

}  // namespace
}  // namespace stw::rt
