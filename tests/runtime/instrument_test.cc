// Checks the instrument itself: a known delay on a known line must be reported as just that.
#include <sched.h>
#include <unistd.h>
#include <x86intrin.h>

#include <cstring>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

constexpr auto kDelay = 30ms;

// Each delay runs from setting `entered` until the time stamp counter reaches `end`, and stays on
// the one line after its constant.
using Delay = void (*)(std::atomic<bool>& entered, unsigned long long end);

constexpr int kCallFreeLine = __LINE__ + 2;
[[gnu::noipa]] void call_free_delay(std::atomic<bool>& entered, unsigned long long end) {
  for (entered = true; __builtin_ia32_rdtsc() < end;) continue;
}

constexpr int kUncheckedLine = __LINE__ + 2;
[[gnu::noipa]] STW_UNCHECKED void unchecked_delay(std::atomic<bool>& in, unsigned long long end) {
  for (in = true; __builtin_ia32_rdtsc() < end;) continue;
}

std::vector<char> buffer(8 << 20);

constexpr int kForeignLine = __LINE__ + 2;
[[gnu::noipa]] STW_UNCHECKED void foreign_delay(std::atomic<bool>& in, unsigned long long end) {
  for (in = true; __builtin_ia32_rdtsc() < end;) std::memset(buffer.data(), 1, buffer.size());
}

constexpr int kSleepLine = __LINE__ + 2;
[[gnu::noipa]] STW_UNCHECKED void sleeping_delay(std::atomic<bool>& in, unsigned long long end) {
  for (in = true; __builtin_ia32_rdtsc() < end;) usleep(40'000);
  usleep(4000);  // the last sleep, but not the one at fault
  asm volatile("");
}

double ticks_per_nanosecond() {
  const auto start = Clock::now();
  const auto ticks = __rdtsc();
  usleep(5000);
  return static_cast<double>(__rdtsc() - ticks) / static_cast<double>((Clock::now() - start) / 1ns);
}

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1s * time.tv_sec + 1ns * time.tv_nsec;
}

struct Observed {
  StopRecord stop;
  std::uint64_t culprit = 0;
  std::int64_t call_ns = 0;       // how long collect() took
  std::int64_t remaining_ns = 0;  // of the delay, when collect() was called
  bool had_a_cpu = false;         // the culprit did, for nearly all of the delay
  bool cut_short = false;         // collect() returned before the delay was over
};

class Instrument : public RuntimeTest {
 protected:
  // A late thread is sampled by a signal under every policy.
  void SetUp() override { STW_SKIP_UNDER(Thread, kDefersSignals); }

  // Stops the world in the midst of `delay`, several times, since on a loaded machine the OS can
  // spoil any one try.
  std::vector<Observed> observe(Delay delay) {
    config.time_slice = 1h;
    const double rate = ticks_per_nanosecond();
    std::vector<Observed> tries(5);
    const Result result = run([&] {
      for (Observed& observed : tries) observe_once(delay, rate, observed);
    });
    EXPECT_EQ(result.stops.size(), tries.size());
    for (std::size_t i = 0; i < result.stops.size(); ++i) tries.at(i).stop = result.stops[i];
    return tries;
  }

  void expect_blame(Delay delay, Cause cause, const std::string& function, int line) {
    int blamed = 0;
    int spoiled = 0;
    for (const Observed& observed : observe(delay)) {
      const StopRecord& stop = observed.stop;
      EXPECT_LE(stop.ttsp_ns + stop.stopped_ns, observed.call_ns);
      const bool asked_late = observed.remaining_ns < kDelay / 2ns;
      spoiled += asked_late;
      if (asked_late || !stop.holdout) continue;
      // A signal can have the luck to land between two calls of a library.
      if (observed.cut_short && policy_is({"signal"})) continue;
      EXPECT_FALSE(observed.cut_short);
      EXPECT_EQ(stop.holdout->goroutine, observed.culprit);
      EXPECT_EQ(stop.holdout->name, "culprit");
      const bool undisturbed = observed.had_a_cpu && observed.call_ns < kDelay * 11 / 10ns;
      if (stop.holdout->cause == Cause::kOffCpu && !undisturbed) {
        ++spoiled;
        continue;
      }
      // The OS may have held the requester back between our clock reading and the request.
      if (stop.ttsp_ns < observed.remaining_ns * 9 / 10) continue;
      ++blamed;
      EXPECT_EQ(stop.holdout->cause, cause);
      EXPECT_TRUE(contains(stop.holdout->function, function));
      EXPECT_TRUE(contains(stop.holdout->file, "instrument_test.cc"));
      EXPECT_EQ(stop.holdout->line, line);
      EXPECT_FALSE(stop.holdout->stack.empty());
    }
    if (blamed == 0 && spoiled > 0) GTEST_SKIP() << "the OS disturbed every try";
    EXPECT_GT(blamed, 0) << "no stop was reported to last as long as the delay";
  }

  void expect_no_wait(Delay delay) {
    const std::vector<Observed> tries = observe(delay);
    const auto asked_in_time = [](const Observed& observed) {
      return observed.stop.holdout && observed.remaining_ns >= kDelay / 2ns;
    };
    if (std::none_of(tries.begin(), tries.end(), asked_in_time)) {
      GTEST_SKIP() << "the OS disturbed every try";
    }
    EXPECT_TRUE(std::any_of(tries.begin(), tries.end(), [&](const Observed& observed) {
      return asked_in_time(observed) && (observed.stop.ttsp_ns < observed.remaining_ns ||
                                         observed.stop.holdout->cause == Cause::kOffCpu);
    }));
  }

  // What a goroutine is blamed for where a policy that had asked it would say `cause`.
  Cause if_asked(Cause cause) const {
    return policy_is({"none", "sysmon"}) ? Cause::kNotAsked : cause;
  }

 private:
  static void observe_once(Delay delay, double rate, Observed& observed) {
    std::atomic<bool> entered = false;
    std::atomic<unsigned long long> end = 0;
    WaitGroup finished;
    finished.add();
    go("culprit", [&] {
      observed.culprit = goroutine_id();
      end = __rdtsc() + static_cast<unsigned long long>(kDelay / 1ns * rate);
      const auto cpu_time = thread_cpu_time();
      delay(entered, end);
      observed.had_a_cpu = thread_cpu_time() - cpu_time > kDelay * 9 / 10;
      finished.done();
    });
    while (!entered) continue;
    const auto start = Clock::now();
    const auto remaining = static_cast<std::int64_t>(end - __rdtsc());
    gc::collect();
    observed.cut_short = __rdtsc() < end;
    observed.call_ns = (Clock::now() - start) / 1ns;
    observed.remaining_ns = static_cast<std::int64_t>(static_cast<double>(remaining) / rate);
    finished.wait();
  }
};
STW_INSTANTIATE(Instrument, .procs = {2}, .collectors = {"none"});

TEST_P(Instrument, ReportsACallFreeLoop) {
  if (policy_is({"loop", "page", "signal", "adaptive"})) return expect_no_wait(call_free_delay);
  expect_blame(call_free_delay, if_asked(Cause::kNoSafepoint), "call_free_delay", kCallFreeLine);
}

TEST_P(Instrument, ReportsALoopWithoutPolls) {
  if (policy_is({"signal", "adaptive"})) return expect_no_wait(unchecked_delay);
  expect_blame(unchecked_delay, if_asked(Cause::kNoSafepoint), "unchecked_delay", kUncheckedLine);
}

TEST_P(Instrument, ReportsTheLineThatCalledALibrary) {
  if (policy_is({"adaptive"})) return expect_no_wait(foreign_delay);
  expect_blame(foreign_delay, if_asked(Cause::kForeignCode), "foreign_delay", kForeignLine);
}

TEST_P(Instrument, ReportsASleepBehindTheRuntimesBack) {
  if (policy_is({"adaptive"})) return expect_no_wait(sleeping_delay);
  expect_blame(sleeping_delay, Cause::kBlocked, "sleeping_delay", kSleepLine);
}

STW_TEST_SUITE(OneCpu, .policies = {"prologue", "loop", "page", "signal", "adaptive"},
               .procs = {4});

TEST_P(OneCpu, AThreadThatTheOsKeptWaitingIsNotBlamedOnItsCode) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  config.stops = 15;
  config.gap = 1ms;
  static std::atomic<bool> never;
  const Result result = run([] {
    for (int i = 1; i < procs(); ++i) go([] { call_until(never); });
  });
  EXPECT_TRUE(result.oversubscribed);
  ASSERT_EQ(std::ssize(result.stops), config.stops);
  for (const StopRecord& stop : result.stops) {
    if (!stop.holdout || !stop.holdout->cause) continue;
    EXPECT_EQ(stop.holdout->cause, Cause::kOffCpu);
    EXPECT_EQ(stop.holdout->function, "");
  }
}

}  // namespace
}  // namespace stw::test
