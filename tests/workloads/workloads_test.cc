// The built-in workloads, loaded as the stwlab command loads them, and the field cases among them.
#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <set>

#include "harness/workload_run.h"
#include "tests/support/runtime_test.h"
#include "workloads/random.h"

namespace stw::test {
namespace {

using detail::Values;

// For how long the kernel has kept this process's threads from a CPU, in nanoseconds.
std::int64_t time_kept_waiting() {
  std::int64_t total = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::int64_t ran = 0;
    std::int64_t waited = 0;
    std::ifstream(task.path() / "schedstat") >> ran >> waited;
    total += waited;
  }
  return total;
}

class WorkloadTest : public RuntimeTest {
 protected:
  WorkloadTest() {
    config.stops = 6;
    config.gap = 10ms;
    config.wait_for_goroutines = true;
  }

  // Runs a built-in with `params` over its defaults.
  Result measure(const std::string& name, Values params = {}) {
    const std::vector<PolicyInfo> known = policies();
    const auto policy = std::find_if(known.begin(), known.end(),
                                     [&](const PolicyInfo& p) { return p.name == config.preempt; });
    const std::string path = STWLAB_MODULES "/" + policy->instrumentation + "/" + name + ".so";
    if (dlopen(path.c_str(), RTLD_NOW) == nullptr) throw std::runtime_error(dlerror());
    const detail::WorkloadInfo& workload = detail::declared_workloads().front();
    if (workload.stops == 0) config.stops = 0;
    for (const detail::ParamInfo& param : workload.params) {
      params.emplace(param.name, param.fallback.value_or(std::int64_t{config.procs - 1}));
    }
    source_ = "workloads/" + name + ".cc";
    Result result = detail::run_workload(workload, params, config);
    EXPECT_EQ(result.error, "");
    EXPECT_NE(result.ended_by, EndedBy::kDuration);
    return result;
  }

  // Only a load that never reaches a safepoint of its own accord shows anything by this.
  Result expect_stops(const std::string& name, const Values& params = {}) {
    Result result = measure(name, params);
    EXPECT_EQ(result.outcome, Outcome::kOk);
    EXPECT_EQ(std::ssize(result.requests), config.stops);
    EXPECT_FALSE(result.stops.empty());
    for (const StopRecord& stop : result.stops) EXPECT_FALSE(stop.timed_out);
    return result;
  }

  void expect_held_up(const std::string& name, const Values& params, const std::string& goroutine,
                      Cause cause) {
    config.deadline = 100ms;
    config.held_up_after = 3;
    config.stops = 200;
    config.gap = 1ms;
    const Result result = measure(name, params);
    EXPECT_EQ(result.outcome, Outcome::kHeldUp);
    ASSERT_FALSE(result.stops.empty());
    EXPECT_TRUE(result.stops.back().timed_out);
    expect_blame(result, goroutine, cause);
  }

  // Looks at the stops that were late for long enough to be sampled many times. The OS may be
  // blamed only for as long as it really kept threads waiting, and code only if it is the right
  // code.
  void expect_blame(const Result& result, const std::string& goroutine, Cause cause) const {
    std::int64_t right_ns = 0;
    std::int64_t placeless_ns = 0;
    for (const StopRecord& stop : result.stops) {
      if (stop.ttsp_ns < 1'000'000) continue;
      ASSERT_TRUE(stop.holdout);
      const Holdout& holdout = *stop.holdout;
      if (holdout.cause == Cause::kOffCpu || holdout.cause == Cause::kUnknown) {
        placeless_ns += stop.ttsp_ns;
        continue;
      }
      right_ns += stop.ttsp_ns;
      EXPECT_EQ(holdout.name, goroutine);
      // ThreadSanitizer defers the sample until the thread has moved on.
      if (kThreadSanitizer) continue;
      EXPECT_EQ(holdout.cause, cause);
      EXPECT_EQ(holdout.file, source_);
      EXPECT_GT(holdout.line, 0);
    }
    EXPECT_GT(right_ns + placeless_ns, 0);
    // A thread that waits for a CPU for half of a stop is rightly off-cpu for all of it.
    EXPECT_LE(placeless_ns, right_ns / 2 + 2 * time_kept_waiting());
  }

  bool stops_loops() const { return reach() >= Reach::kLoops; }
  Cause loop_cause() const { return policy_is({"none"}) ? Cause::kNotAsked : Cause::kNoSafepoint; }

 private:
  std::string source_;
};

// For the tests that depend on just which code a loop is in.
class HoldoutTest : public WorkloadTest {
 protected:
  void SetUp() override {
    STW_SKIP_UNDER(Thread,
                   "it turns each access into a call of its own library, and defers signals");
  }
};

#define WORKLOAD_SUITE(Name, Fixture, ...) \
  class Name : public Fixture {};          \
  INSTANTIATE_TEST_SUITE_P(                \
      , Name, testing::ValuesIn(cells({STWLAB_TEST_BUILDS, ""}, {__VA_ARGS__})), cell_name)

const std::vector<std::string> kAskingPolicies = {"prologue", "loop",   "page",    "hotspot",
                                                  "patch",    "signal", "adaptive"};

WORKLOAD_SUITE(Loads, WorkloadTest, .procs = {2});
WORKLOAD_SUITE(Holdouts, HoldoutTest, .procs = {2});
WORKLOAD_SUITE(FieldCase, HoldoutTest, .policies = kAskingPolicies, .procs = {2});
WORKLOAD_SUITE(Signals, HoldoutTest, .policies = {"signal", "adaptive"}, .procs = {2});
WORKLOAD_SUITE(ClassicScene, HoldoutTest, .policies = {"prologue"}, .procs = {4});
WORKLOAD_SUITE(HeapLoads, WorkloadTest, .policies = {"prologue", "page", "adaptive"}, .procs = {2},
               .collectors = {"boehm", "parallel", "concurrent"});

long total(const Result& result, std::uint32_t SignalCounts::* field) {
  long sum = 0;
  for (const StopRecord& stop : result.stops) sum += stop.signals.*field;
  return sum;
}

TEST_P(Loads, CallsHoldsUpOnlyAPolicyThatNeverAsks) {
  if (policy_is({"none"})) return expect_held_up("calls", {}, "caller", Cause::kNotAsked);
  config.gap = 40ms;
  const Result result = expect_stops("calls");
  if (policy_is({"sysmon"})) expect_blame(result, "caller", Cause::kNotAsked);
}

TEST_P(Holdouts, SpinNeedsPollsOrSignals) {
  if (!stops_loops()) return expect_held_up("spin", {}, "spinner", loop_cause());
  expect_stops("spin");
}

TEST_P(Loads, MixedStopsAtItsYieldsIfNotBefore) {
  config.stops = 12;
  const Result result = expect_stops("mixed", {{"yield_ms", 8.0}});
  if (policy_is({"none"})) expect_blame(result, "worker", Cause::kNotAsked);
}

TEST_P(Loads, Channels) { expect_stops("channels"); }
TEST_P(Loads, Alloc) { expect_stops("alloc"); }
TEST_P(Loads, Syscalls) { expect_stops("syscalls"); }

TEST_P(Loads, IdleHasNoHoldout) {
  for (const StopRecord& stop : expect_stops("idle").stops) EXPECT_EQ(stop.running_ps, 0);
}

TEST_P(ClassicScene, EveryoneStopsButTheHoldout) {
  config.deadline = 300ms;
  config.held_up_after = 3;
  config.stops = 10'000;  // however many it takes until the holdout gets a P
  const Result result = measure("mixed", {{"holdouts", 1L}});
  ASSERT_EQ(result.outcome, Outcome::kHeldUp);
  // The OS may keep a worker from any one stop.
  const auto only_the_holdout_is_missing = [](const StopRecord& stop) {
    return std::all_of(stop.ps.begin(), stop.ps.end(), [](const ProcessorRecord& p) {
      return p.activity != Activity::kRunning ||
             (p.arrived_ns ? p.name == "worker" : p.name == "holdout");
    });
  };
  EXPECT_TRUE(std::any_of(result.stops.end() - 3, result.stops.end(), only_the_holdout_is_missing));
  expect_blame(result, "holdout", Cause::kNoSafepoint);
}

TEST_P(FieldCase, CallFreeLoop) {
  if (!stops_loops()) {
    return expect_blame(expect_stops("chunks", {{"ms", 10.0}}), "cruncher", Cause::kNoSafepoint);
  }
  expect_stops("chunks", {{"ms", 3.6e6}});
}

TEST_P(FieldCase, ACallThatDoesNotHelp) {
  if (!stops_loops()) return expect_held_up("inlined", {}, "caller", Cause::kNoSafepoint);
  expect_stops("inlined");
}

TEST_P(FieldCase, SpinWaitDeadlock) {
  if (!stops_loops()) return expect_held_up("spinwait", {}, "waiter", Cause::kNoSafepoint);
  EXPECT_EQ(expect_stops("spinwait", {{"rounds", 10L}}).stops.size(), 10U);
}

// Some stop found the load running and did not wait for the end of its long stretch.
void expect_some_prompt(const Result& result) {
  EXPECT_TRUE(std::any_of(result.stops.begin(), result.stops.end(), [](const StopRecord& stop) {
    return stop.running_ps > 0 && stop.ttsp_ns < 1'000'000;
  }));
}

TEST_P(FieldCase, LibraryLoops) {
  config.stops = 12;
  const Result result = expect_stops("encode", {{"goroutines", 3L}, {"kib", 16384L}});
  if (stops_loops()) return expect_some_prompt(result);
  expect_blame(result, "encoder", Cause::kNoSafepoint);
}

TEST_P(FieldCase, LargeCopy) {
  const Result result = expect_stops("memmove", {{"mib", 128L}});
  if (policy_is({"adaptive"})) {
    EXPECT_EQ(total(result, &SignalCounts::refused_foreign_code), 0);
    return expect_some_prompt(result);
  }
  expect_blame(result, "copier", Cause::kForeignCode);
  EXPECT_EQ(total(result, &SignalCounts::refused_foreign_code) > 0, policy_is({"signal"}));
}

TEST_P(FieldCase, InterruptedSyscall) {
  config.stops = 60;
  config.gap = 200us;
  const Result result = expect_stops("eintr");
  EXPECT_GT(result.metrics.at("sleeps"), 0);
  EXPECT_EQ(result.metrics.at("interrupted"), 0);
}

// The control for the test above: the workload does notice a sleep that is cut short.
TEST_P(Signals, InterruptASyscallOutsideBlocking) {
  config.stops = 200;
  config.gap = 200us;
  EXPECT_GT(expect_stops("eintr", {{"blocking", false}}).metrics.at("interrupted"), 0);
}

TEST_P(Signals, AStormLetsItsTargetAdvance) {
  const Result result = expect_stops("storm", {{"ms", 10.0}});
  expect_blame(result, "unsafe", Cause::kRuntime);
  EXPECT_GT(total(result, &SignalCounts::refused_runtime), 0);
  EXPECT_GE(result.metrics.at("stretches"), static_cast<double>(result.stops.size() - 1));
  // No signal is sent before the one before it was answered.
  for (const StopRecord& stop : result.stops) {
    const SignalCounts& signals = stop.signals;
    EXPECT_LE(signals.sent, signals.refused_runtime + signals.refused_foreign_code + 1);
  }
}

TEST_P(FieldCase, BlockingBehindTheRuntimesBack) {
  if (!policy_is({"adaptive"})) return expect_held_up("mutex", {}, "waiter", Cause::kBlocked);
  EXPECT_EQ(expect_stops("mutex", {{"rounds", 10L}}).stops.size(), 10U);
}

TEST_P(HeapLoads, ClearingALargeAllocationCanBeStopped) {
  config.stops = 20;
  expect_some_prompt(expect_stops("clear", {{"mib", 64L}}));
}

void expect_a_finished_run(const Result& result) {
  EXPECT_EQ(result.ended_by, EndedBy::kFinished);
  EXPECT_GT(result.metrics.at("worst_delay_ns"), 0);
  for (const StopRecord& stop : result.stops) EXPECT_EQ(stop.reason, StopReason::kHeap);
}

TEST_P(HeapLoads, TreesKeepsItsChecksums) {
  const Result result =
      expect_stops("trees", {{"live_mib", 3L}, {"warm_up", 50L}, {"trees", 400L}});
  expect_a_finished_run(result);
  EXPECT_EQ(result.metrics.at("checksum"), (3 << 15) - 1 + 2 * 450 * 1023);
}

TEST_P(HeapLoads, WindowKeepsItsMessages) {
  expect_a_finished_run(
      expect_stops("window", {{"messages", 2000L}, {"warm_up", 500L}, {"pushes", 30'000L}}));
}

TEST_P(HeapLoads, GcbenchBuildsEveryTree) {
  const Result result = expect_stops("gcbench", {{"depth", 10L}, {"warm_up", 1L}, {"rounds", 2L}});
  expect_a_finished_run(result);
  // The stretching tree, and three rounds of both orders at the depths 4, 6, 8 and 10.
  EXPECT_EQ(result.metrics.at("checksum"),
            8191 + 3 * 2 * (528 * 31 + 128 * 127 + 32 * 511 + 8 * 2047));
}

// What `splay` does, on a standard set.
double sum_of_keys_left(std::size_t entries, long replacements) {
  workloads::Random dice;
  std::set<long> keys;
  while (keys.size() < entries) keys.insert(dice.below(1 << 30));
  while (replacements > 0) {
    const auto [key, is_new] = keys.insert(dice.below(1 << 30));
    if (!is_new) continue;
    keys.erase(key == keys.begin() ? key : std::prev(key));
    --replacements;
  }
  return static_cast<double>(std::accumulate(keys.begin(), keys.end(), 0L));
}

TEST_P(HeapLoads, SplayKeepsItsEntriesInOrder) {
  const Result result = expect_stops("splay", {{"entries", 300L}, {"replacements", 3000L}});
  expect_a_finished_run(result);
  EXPECT_EQ(result.metrics.at("checksum"), sum_of_keys_left(300, 3000));
}

TEST_P(HeapLoads, SurvivorsKeepTheirStamps) {
  const Result result = expect_stops("survivors", {{"live_mib", 1L}, {"batches", 400L}});
  expect_a_finished_run(result);
  EXPECT_GT(result.metrics.at("checksum"), 0);
}

TEST_P(HeapLoads, ServerAnswersEveryRequest) {
  const Result result = expect_stops(
      "server", {{"rate", 10'000.0}, {"seconds", 0.125}, {"holdout", true}, {"holdout_ms", 20.0}});
  expect_a_finished_run(result);
  EXPECT_EQ(result.metrics.at("requests"), 1250);
  EXPECT_EQ(result.metrics.at("unanswered"), 0);
}

}  // namespace
}  // namespace stw::test
