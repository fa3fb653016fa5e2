// Policies that are written against the public header alone.
#include <stwlab/policy.h>
#include <stwlab/runtime/collector_support.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <string>

#include "tests/support/runtime_test.h"

namespace stw::test {
namespace {

using namespace rt;

// Notes each call of a hook, and stops a loop that reads `word` by protecting its page.
class Witness final : public Policy {
 public:
  Witness() : Policy({.name = "witness", .models = "", .description = "", .time_slices = false}) {
    calls.reserve(4096);
  }

  void start() override {
    calls += "start ";
    word = static_cast<int*>(reserve_memory(kPageBytes, "a test"));
  }

  void request(Mutators /*running*/) override {
    calls += "request ";
    if (use_faults) mprotect(word, kPageBytes, PROT_NONE);
  }

  void retry(Mutators late) override {
    if (!use_faults) signal_to_stop(*late.front());
  }

  void withdraw() override {
    calls += "withdraw ";
    mprotect(word, kPageBytes, PROT_READ);
  }

  bool on_signal(const Interruption& at) override {
    return at.code == CodeKind::kChecked && ++signals_in_checked_code > kRefusals;
  }

  std::size_t on_fault(const Fault& fault) override {
    if (fault.address != word) return 0;
    ++faults;
    return 2;  // the length of the `testl` in spin()
  }

  static constexpr int kRefusals = 3;

  std::string calls;
  int* word = nullptr;
  bool use_faults = false;
  std::atomic<int> signals_in_checked_code = 0;
  std::atomic<int> faults = 0;
};

STW_POLICY(Witness);
Witness& witness = stw_registered_policy.policy;

int spinning;
int finished;

// It makes no call, so it has no check.
[[gnu::noinline]] void spin(const int* word) {
  asm volatile(R"(
      movl $1, %0
  1:  testl %%eax, (%%rdi)
      cmpl $0, %1
      je 1b)"
               : "=m"(spinning)
               : "m"(finished), "D"(word)
               : "cc", "memory");
}

void stop_a_call_free_loop(const int* word) {
  go("spinner", [word] { spin(word); });
  while (__atomic_load_n(&spinning, __ATOMIC_RELAXED) == 0) blocking([] { sched_yield(); });
  EXPECT_EQ(stop_the_world({}, [](const WorldStop&) {}), StopOutcome::kDone);
  __atomic_store_n(&finished, 1, __ATOMIC_RELAXED);
}

class OwnPolicy : public RuntimeTest {
 protected:
  OwnPolicy() { config.preempt = "witness"; }
};
STW_INSTANTIATE(OwnPolicy, .policies = {"prologue"}, .procs = {2});

TEST_P(OwnPolicy, IsListedAfterTheBuiltInOnes) {
  std::vector<std::string> names;
  for (const PolicyInfo& policy : policies()) names.push_back(policy.name);
  ASSERT_EQ(names.size(), 12U);
  std::sort(names.begin() + 9, names.end());
  EXPECT_EQ(names, (std::vector<std::string>{"none", "sysmon", "prologue", "loop", "page",
                                             "hotspot", "patch", "signal", "adaptive", "learning",
                                             "patient", "witness"}));
}

TEST_P(OwnPolicy, DecidesWhereASignalStopsAThread) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  const Result result = run([] { stop_a_call_free_loop(witness.word); });
  EXPECT_EQ(witness.calls, "start request withdraw ");
  EXPECT_EQ(witness.signals_in_checked_code, Witness::kRefusals + 1);
  ASSERT_EQ(result.stops.size(), 1U);
  EXPECT_GE(result.stops[0].signals.sent, Witness::kRefusals + 1U);
}

TEST_P(OwnPolicy, CanStopAThreadAtAFaultOfItsOwnMaking) {
  STW_SKIP_UNDER(Thread, "it does not follow a handler that changes the interrupted registers");
  witness.use_faults = true;
  const Result result = run([] { stop_a_call_free_loop(witness.word); });
  EXPECT_GE(witness.faults, 1);
  ASSERT_EQ(result.stops.size(), 1U);
  EXPECT_EQ(result.stops[0].signals.sent, 0U);
}

void expect_to_stop_a_loop(Config config, const char* policy) {
  config.preempt = policy;
  const Result result = stw::run(config, [] { stop_a_call_free_loop(&finished); });
  ASSERT_EQ(result.stops.size(), 1U);
  EXPECT_GE(result.stops[0].signals.sent, 1U);
}

TEST_P(OwnPolicy, ThePatientExampleStopsALoop) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  expect_to_stop_a_loop(config, "patient");
}

TEST_P(OwnPolicy, TheLearningExampleStopsALoop) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  expect_to_stop_a_loop(config, "learning");
}

}  // namespace
}  // namespace stw::test
