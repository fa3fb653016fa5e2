// Checks the instrument itself: a known delay on a known line must be reported as just that.
#include <poll.h>
#include <sched.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include <cstring>
#include <random>
#include <span>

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

constexpr auto kSleeps = 34ms;
constexpr int kSleepLine = __LINE__ + 2;
[[gnu::noipa]] STW_UNCHECKED void sleeping_delay(std::atomic<bool>& in, unsigned long long end) {
  for (in = true; __builtin_ia32_rdtsc() < end;) usleep(30'000);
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
  std::int64_t lost_ns = 0;       // for which the culprit neither ran nor meant to sleep
  bool cut_short = false;         // collect() returned before the delay was over

  // These go by the test's own clocks, and so never by the verdict that is under test.
  bool was_asked_in_time() const { return remaining_ns >= kDelay / 2ns; }
  bool is_undisturbed() const {
    return was_asked_in_time() && lost_ns < kDelay / 4ns && call_ns < remaining_ns + kDelay / 2ns;
  }
};

class Instrument : public RuntimeTest {
 protected:
  // A late thread is sampled by a signal under every policy.
  void SetUp() override { STW_SKIP_UNDER(Thread, kDefersSignals); }

  // Stops the world in the midst of `delay`, until the OS has left a few tries alone.
  std::vector<Observed> observe(Delay delay) {
    constexpr int kGoodTries = 3;
    config.time_slice = 1h;
    const double rate = ticks_per_nanosecond();
    std::vector<Observed> tries;
    const Result result = run([&] {
      for (int good = 0; good < kGoodTries; good += tries.back().is_undisturbed() ? 1 : 0) {
        observe_once(delay, rate, tries.emplace_back());
      }
    });
    EXPECT_EQ(result.stops.size(), tries.size());
    for (std::size_t i = 0; i < result.stops.size(); ++i) tries.at(i).stop = result.stops[i];
    return tries;
  }

  void expect_blame(Delay delay, Cause cause, Code code, const std::string& function, int line) {
    int blamed = 0;
    for (const Observed& observed : observe(delay)) {
      const StopRecord& stop = observed.stop;
      EXPECT_LE(stop.ttsp_ns + stop.stopped_ns, observed.call_ns);
      // A signal can have the luck to land between two calls of a library.
      if (observed.cut_short && policy_is({"signal"})) continue;
      if (!observed.is_undisturbed()) continue;
      EXPECT_FALSE(observed.cut_short);
      ASSERT_TRUE(stop.holdout);
      ++blamed;
      EXPECT_GE(stop.ttsp_ns, observed.remaining_ns / 2);
      EXPECT_EQ(stop.holdout->goroutine, observed.culprit);
      EXPECT_EQ(stop.holdout->name, "culprit");
      EXPECT_EQ(stop.holdout->cause, cause);
      EXPECT_TRUE(contains(stop.holdout->function, function));
      EXPECT_TRUE(contains(stop.holdout->file, "instrument_test.cc"));
      EXPECT_EQ(stop.holdout->line, line);
      EXPECT_FALSE(stop.holdout->stack.empty());
      const std::vector<Spell>& spells = stop.holdout->spells;
      EXPECT_TRUE(std::any_of(spells.begin(), spells.end(), [&](const Spell& spell) {
        return spell.line == line && spell.code == code;
      }));
    }
    EXPECT_GT(blamed, 0);
  }

  // The stop was over while the delay went on.
  void expect_no_wait(Delay delay) {
    for (const Observed& observed : observe(delay)) {
      if (!observed.is_undisturbed()) continue;
      EXPECT_EQ(observed.stop.running_ps, 1);
      for (const ProcessorRecord& p : observed.stop.ps) {
        EXPECT_LT(p.arrived_ns.value_or(0), observed.remaining_ns * 9 / 10);
      }
    }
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
      const auto cpu_time = thread_cpu_time();
      const auto start = Clock::now();
      end = __rdtsc() + static_cast<unsigned long long>(kDelay / 1ns * rate);
      delay(entered, end);
      const auto overslept = Clock::now() - start - kSleeps;
      const auto not_run = kDelay - (thread_cpu_time() - cpu_time);
      observed.lost_ns = (delay == sleeping_delay ? overslept : not_run) / 1ns;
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
  if (reach() >= Reach::kLoops) return expect_no_wait(call_free_delay);
  expect_blame(call_free_delay, if_asked(Cause::kNoSafepoint), Code::kChecked, "call_free_delay",
               kCallFreeLine);
}

TEST_P(Instrument, ReportsALoopWithoutPolls) {
  if (policy_is({"signal", "adaptive"})) return expect_no_wait(unchecked_delay);
  expect_blame(unchecked_delay, if_asked(Cause::kNoSafepoint), Code::kUnchecked, "unchecked_delay",
               kUncheckedLine);
}

TEST_P(Instrument, ReportsTheLineThatCalledALibrary) {
  if (policy_is({"adaptive"})) return expect_no_wait(foreign_delay);
  expect_blame(foreign_delay, if_asked(Cause::kForeignCode), Code::kLibrary, "foreign_delay",
               kForeignLine);
}

TEST_P(Instrument, ReportsASleepBehindTheRuntimesBack) {
  if (policy_is({"adaptive"})) return expect_no_wait(sleeping_delay);
  expect_blame(sleeping_delay, Cause::kBlocked, Code::kAsleep, "sleeping_delay", kSleepLine);
}

STW_TEST_SUITE(OneCpu,
               .policies = {"prologue", "loop", "page", "hotspot", "patch", "signal", "adaptive"},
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
  ASSERT_EQ(std::ssize(result.requests), config.stops);
  for (const StopRecord& stop : result.stops) {
    if (!stop.holdout || !stop.holdout->cause) continue;
    EXPECT_TRUE(stop.holdout->cause == Cause::kOffCpu || stop.holdout->cause == Cause::kUnknown);
    EXPECT_EQ(stop.holdout->function, "");
  }
}

STW_TEST_SUITE(Sampling, .policies = {"prologue"}, .procs = {2},
               .collectors = {"boehm", "concurrent"});

struct Stretch {
  Clock::time_point begin;
  Clock::time_point end;
};

// The load notes its own stretches, so the truth is known however the OS treats it.
TEST_P(Sampling, RequestsFallInAStretchAsOftenAsItsLengthSays) {
  STW_SKIP_UNDER(Thread, "it turns the loop's accesses into calls of its own library");
  config.stops = 400;
  config.watch = 500ms;
  config.time_slice = 1h;
  const double rate = ticks_per_nanosecond();
  static std::array<Stretch, 10'000> stretches;
  static std::atomic<std::size_t> count;
  static Clock::time_point origin;
  const Result result = run([rate] {
    go([rate] {
      std::mt19937 random(7);
      for (std::atomic<bool> entered; count < stretches.size(); ++count) {
        for (const auto end = Clock::now() + 1us * (random() % 8000); Clock::now() < end;)
          checked_call();
        const auto ticks =
            static_cast<unsigned long long>(static_cast<double>(random() % 20'000'000) * rate);
        stretches[count].begin = Clock::now();
        call_free_delay(entered, __rdtsc() + ticks);
        stretches[count].end = Clock::now();
      }
    });
    origin = Clock::now();
  });

  ASSERT_EQ(std::ssize(result.requests), config.stops);
  EXPECT_GE(result.watched_ns, config.watch / 1ns);
  const auto at = [](Clock::time_point time) { return (time - origin) / 1ns; };
  const std::int64_t last_ns = std::min(at(stretches[count - 1].end), result.requests.back().at_ns);
  double in_stretches_ns = 0;
  for (const Stretch& stretch : std::span(stretches).first(count)) {
    in_stretches_ns +=
        static_cast<double>(std::max(std::min(at(stretch.end), last_ns) - at(stretch.begin), 0L));
  }
  double waiting = 0;
  double made = 0;
  for (const Request& request : result.requests) {
    const StopRecord& stop = result.stops.at(request.stop);
    EXPECT_GE(request.at_ns, stop.at_ns);
    EXPECT_EQ(request.at_ns + request.ttsp_ns, stop.at_ns + stop.ttsp_ns);
    if (request.at_ns > last_ns) continue;
    ++made;
    const auto holds_request = [&](const Stretch& stretch) {
      return at(stretch.begin) <= request.at_ns && request.at_ns < at(stretch.end);
    };
    waiting += std::any_of(stretches.begin(), stretches.begin() + count, holds_request) ? 1 : 0;
  }
  // About 0.7. Requests that a long wait suppressed would make it 0.2.
  EXPECT_NEAR(waiting / made, in_stretches_ns / static_cast<double>(last_ns), 0.2);
}

STW_TEST_SUITE(ShortProgram, .policies = {"prologue"}, .procs = {2}, .collectors = {"none"});

TEST_P(ShortProgram, IsSampledToItsEnd) {
  config.stops = 20;
  const Result result = run([] {
    go([] {
      for (const auto end = thread_cpu_time() + 100ms; thread_cpu_time() < end;) checked_call();
    });
  });
  EXPECT_EQ(result.ended_by, EndedBy::kFinished);
  ASSERT_EQ(std::ssize(result.requests), config.stops);
  EXPECT_GT(result.requests.back().at_ns, result.wall_ns / 2);
}

STW_TEST_SUITE(Unsignalled, .policies = {"none", "prologue", "loop", "patch"}, .procs = {2},
               .collectors = {"none"});

TEST_P(Unsignalled, NoCallOfLibcIsCutShortByASample) {
  STW_SKIP_UNDER(Thread, "the library leaves these calls to its interceptors");
  config.stops = 400;
  config.gap = 1ms;
  const double rate = ticks_per_nanosecond();
  static std::atomic<long> calls;
  static std::atomic<long> interrupted;
  const Result result = run([rate] {
    go([rate] {
      constexpr timespec kNap{.tv_sec = 0, .tv_nsec = 50'000};
      std::mt19937 random;
      for (std::atomic<bool> entered;; yield()) {
        unchecked_delay(entered, __rdtsc() + static_cast<unsigned long long>(
                                                 static_cast<double>(random() % 200'000) * rate));
        long failed = 0;
        switch (calls++ % 5) {
          case 0: failed = nanosleep(&kNap, nullptr); break;
          case 1: failed = usleep(50); break;
          case 2: failed = ppoll(nullptr, 0, &kNap, nullptr); break;
          case 3: failed = pselect(0, nullptr, nullptr, nullptr, &kNap, nullptr); break;
          default: failed = syscall(SYS_nanosleep, &kNap, nullptr);
        }
        interrupted += failed == 0 ? 0 : 1;
      }
    });
  });
  EXPECT_GT(calls, 0);
  EXPECT_EQ(interrupted, 0);
  EXPECT_TRUE(std::any_of(result.stops.begin(), result.stops.end(), [](const StopRecord& stop) {
    return stop.holdout && !stop.holdout->spells.empty();
  })) << "nothing was sampled";
}

}  // namespace
}  // namespace stw::test
