// Time slices and stops, under every policy.
#include <stwlab/runtime/collector_support.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

STW_TEST_SUITE(Stops);
STW_TEST_SUITE(ForcedStops, .procs = {2, 8});
STW_TEST_SUITE(TimeSlices, .policies = kSlicingPolicies);
STW_TEST_SUITE(SysmonAlone, .policies = {"sysmon"}, .procs = {2});
STW_TEST_SUITE(OneP, .procs = {1});
STW_TEST_SUITE(LoopStops, .policies = kLoopStoppingPolicies, .procs = {2, 8});
STW_TEST_SUITE(LateStops, .policies = {"none", "sysmon", "prologue"}, .procs = {2, 8});
STW_TEST_SUITE(CrashDeathTest, .policies = {"page", "hotspot", "adaptive"}, .procs = {2});

struct alignas(64) Counter {
  std::atomic<long> steps = 0;
};
using Counters = std::array<Counter, 9>;

// Runs during a stop, and so has no checks.
STW_UNCHECKED bool stand_still(const Counters& counters) {
  long moved = 0;
  for (const Counter& counter : counters) moved -= counter.steps;
  usleep(200);  // gives the CPU to any thread that was wrongly left running
  for (const Counter& counter : counters) moved += counter.steps;
  return moved == 0;
}

// Stops the world again and again while `mutate(i, counter)` loops in every other goroutine.
template <class Mutate>
void expect_mutators_to_stand_still(Mutate mutate) {
  Counters counters;
  std::atomic<bool> done = false;
  in_parallel(std::ssize(counters) + 1, [&](long i) {
    if (i < std::ssize(counters)) {
      while (!done) mutate(i, counters[i].steps, done);
      return;
    }
    for (int stop = 0; stop < 12; ++stop) {
      const auto& watched = counters[stop % counters.size()].steps;
      await([&, before = watched.load()] { return watched > before; });
      bool still = false;
      while (rt::stop_the_world({}, [&](const rt::WorldStop&) { still = stand_still(counters); }) !=
             rt::StopOutcome::kDone) {
      }
      EXPECT_TRUE(still) << "stop " << stop;
    }
    done = true;
  });
}

TEST_P(Stops, MutatorsStandStill) {
  run([] {
    expect_mutators_to_stand_still([](long i, std::atomic<long>& steps, const auto&) {
      for (int step = 0; step < 1000; ++step, ++steps) checked_call();
      if (i % 3 == 1) blocking([] { usleep(50); });
      if (i % 3 == 2) sleep(20us);
      yield();  // with no time slices, a short syscall need never give up the P
    });
  });
}

TEST_P(LoopStops, CallFreeLoopsStandStill) {
  config.time_slice = 200us;
  run([] {
    expect_mutators_to_stand_still([](long, std::atomic<long>& steps, const auto& done) {
      while (!done) ++steps;
    });
  });
}

TEST_P(Stops, ConcurrentRequestersTakeTurns) {
  constexpr long kRequesters = 4;
  constexpr long kEach = 20;
  long worked = 0;  // the stop is its only lock
  const Result result = run([&] {
    in_parallel(kRequesters, [&](long) {
      for (long done = 0; done < kEach;) {
        done += rt::stop_the_world({}, [&](const rt::WorldStop&) { ++worked; }) ==
                rt::StopOutcome::kDone;
      }
    });
  });
  EXPECT_EQ(worked, kRequesters * kEach);
  ASSERT_EQ(std::ssize(result.stops), worked);
  std::int64_t previous_end = 0;
  for (const StopRecord& stop : result.stops) {
    EXPECT_GE(stop.at_ns + stop.ttsp_ns, previous_end);
    previous_end = stop.at_ns + stop.ttsp_ns + stop.stopped_ns;
  }
}

TEST_P(Stops, ABlockedSyscallDelaysNone) {
  const Result result = run([] {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    std::atomic<bool> entered = false;
    // No third goroutine waits for these two: it might still be running at the first stop.
    WaitGroup finished;
    finished.add();
    go([&] {
      char byte = 0;
      EXPECT_EQ(blocking([&] { return entered = true, read(ends[0], &byte, 1); }), 1);
      finished.done();
    });
    while (!entered) yield();
    for (int i = 0; i < 5; ++i) gc::collect();
    EXPECT_EQ(write(ends[1], "", 1), 1);
    finished.wait();
  });
  ASSERT_EQ(result.stops.size(), 5U);
  for (const StopRecord& stop : result.stops) {
    EXPECT_FALSE(stop.timed_out);
    EXPECT_EQ(stop.running_ps, 0);
    // The OS can still make it late, by keeping the stopper or a P that seeks work from its CPU.
    EXPECT_TRUE(!stop.holdout || stop.holdout->name == kStopperName ||
                stop.holdout->goroutine == 0);
  }
}

void expect_consistent(const StopRecord& stop) {
  EXPECT_EQ(stop.reason, StopReason::kForced);
  EXPECT_FALSE(stop.timed_out);
  EXPECT_GT(stop.ttsp_ns, 0);
  EXPECT_GE(stop.stopped_ns, 0);
  EXPECT_GE(stop.restart_ns, 0);
  EXPECT_EQ(stop.pause_ns, stop.ttsp_ns + stop.stopped_ns + stop.restart_ns);
  int requesting = 0;
  int running = 0;
  for (const ProcessorRecord& p : stop.ps) {
    requesting += p.activity == Activity::kRequesting;
    running += p.activity == Activity::kRunning;
    EXPECT_NE(p.activity, Activity::kStopped) << "asked before the last restart was over";
    EXPECT_LE(p.arrived_ns.value_or(0), stop.ttsp_ns);
    EXPECT_LE(p.resumed_ns.value_or(0), stop.pause_ns);
    EXPECT_GE(p.resumed_ns.value_or(stop.pause_ns), stop.ttsp_ns + stop.stopped_ns);
  }
  EXPECT_EQ(requesting, 1);
  EXPECT_EQ(stop.running_ps, running);
  // A late stop may also have waited for the stopper itself, or for the scheduler.
  const bool is_late = stop.holdout && stop.holdout->cause;
  if (is_late && (stop.holdout->name == kStopperName || stop.holdout->goroutine == 0)) return;
  EXPECT_EQ(stop.holdout.has_value(), running > 0);
  if (stop.holdout) {
    EXPECT_EQ(stop.holdout->name, "worker");
  }
}

TEST_P(SysmonAlone, StillAnswersAStopThatOutlastsTheRun) {
  config.duration = 1s;
  config.time_slice = 1500ms;
  const Result result = stw::run(config, [] {
    static std::atomic<bool> started = false;
    go("caller", [] {
      for (started = true;;) checked_call();
    });
    while (!started) continue;
    gc::collect();
    sleep(1h);
  });
  EXPECT_EQ(result.ended_by, EndedBy::kDuration);
  ASSERT_EQ(result.stops.size(), 1);
  EXPECT_FALSE(result.stops[0].timed_out);
}

TEST_P(ForcedStops, LeaveConsistentRecords) {
  config.stops = 20;
  config.gap = 2ms;
  const Result result = run([] {
    for (int i = 0; i < 3; ++i) {
      go("worker", [] {
        for (;; yield()) {
          for (int call = 0; call < 50'000; ++call) checked_call();
        }
      });
    }
  });
  EXPECT_EQ(result.ended_by, EndedBy::kStops);
  ASSERT_EQ(std::ssize(result.requests), config.stops);
  std::int64_t previous_end = 0;
  for (const StopRecord& stop : result.stops) {
    EXPECT_EQ(std::ssize(stop.ps), config.procs);
    EXPECT_GE(stop.at_ns, std::exchange(previous_end, stop.at_ns + stop.pause_ns));
    expect_consistent(stop);
  }
}

TEST_P(TimeSlices, LetMoreCallingLoopsRunThanThereArePs) {
  config.time_slice = 1ms;
  run([] {
    std::atomic<int> started = 0;
    in_parallel(procs() + 2, [&](long) {
      for (++started; started < procs() + 2;) checked_call();
    });
  });
}

TEST_P(TimeSlices, AreSharedByGoroutinesThatWakeEachOther) {
  config.time_slice = 1ms;
  run([] {
    for (int pair = 0; pair < procs(); ++pair) {
      Chan<int> channel;
      go([channel] {
        for (;;) channel.send(0);
      });
      go([channel] {
        for (;;) channel.recv();
      });
    }
    in_parallel(3, [](long) { sleep(1ms); });
  });
}

// Whether another goroutine got the only P while `loop(entered, done)` ran. A plain thread ends a
// loop that was not preempted, after `patience`.
bool is_time_sliced(void (*loop)(std::atomic<bool>&, const std::atomic<bool>&),
                    Clock::duration patience) {
  std::atomic<bool> entered = false;
  std::atomic<bool> done = false;
  std::thread rescuer([&]() STW_UNCHECKED {
    while (!entered) usleep(100);
    for (const auto end = Clock::now() + patience; !done && Clock::now() < end;) usleep(100);
    done = true;
  });
  bool sliced = false;
  in_parallel(2, [&](long side) {
    if (side == 0) return loop(entered, done);
    while (!entered) yield();
    sliced = !done.exchange(true);
  });
  blocking([&] { rescuer.join(); });
  return sliced;
}

TEST_P(OneP, OnlyPreemptivePoliciesSliceACallingLoop) {
  config.time_slice = 1ms;
  const bool expected = !policy_is({"none"});
  run([&] {
    const auto loop = [](auto& entered, const auto& done) { entered = true, call_until(done); };
    EXPECT_EQ(is_time_sliced(loop, expected ? 30s : 100ms), expected);
  });
}

TEST_P(OneP, OnlyPollsAndSignalsSliceACallFreeLoop) {
  config.time_slice = 1ms;
  const bool expected = !policy_is({"none", "sysmon", "prologue"});
  run([&] { EXPECT_EQ(is_time_sliced(spin_until, expected ? 30s : 100ms), expected); });
}

TEST_P(LateStops, AreGivenUpAtTheDeadlineAndTheWorldGoesOn) {
  config.deadline = 20ms;
  const Result result = run([] {
    std::atomic<bool> entered = false;
    std::atomic<bool> done = false;
    const auto stop = [] { return rt::stop_the_world({}, [](const rt::WorldStop&) {}); };
    in_parallel(procs(), [&](long i) {
      if (i == 0) return spin_until(entered, done);
      while (i > 1 && !done) sleep(100us);
      if (i > 1) return;
      while (!entered) yield();
      EXPECT_EQ(stop(), rt::StopOutcome::kTimedOut);
      done = true;
    });
    while (stop() != rt::StopOutcome::kDone) continue;
  });
  ASSERT_GE(result.stops.size(), 2U);
  const StopRecord& given_up = result.stops.front();
  EXPECT_TRUE(given_up.timed_out);
  EXPECT_GE(given_up.ttsp_ns, config.deadline.count());
  EXPECT_TRUE(given_up.holdout.has_value());
  EXPECT_FALSE(result.stops.back().timed_out);
}

TEST_P(CrashDeathTest, ARealSegmentationFaultIsStillACrash) {
  STW_SKIP_UNDER(Address, "it turns the fault into a report of its own");
  STW_SKIP_UNDER(Thread, "it turns the fault into a report of its own");
  const auto crash = [&] {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    void* forbidden = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stw::run(config, [&] {
      gc::collect();
      [[maybe_unused]] const int value = *static_cast<volatile int*>(forbidden);
    });
  };
  EXPECT_EXIT(crash(), testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace stw::test
