#include "tests/support/runtime_test.h"

#include <algorithm>
#include <ostream>

namespace stw::test {
namespace {

template <class Info>
std::vector<Info> pick(const std::vector<Info>& known, const std::vector<std::string>& names) {
  if (names.empty()) return known;
  std::vector<Info> picked;
  for (const std::string& name : names) {
    const auto found = std::find_if(known.begin(), known.end(),
                                    [&](const Info& info) { return info.name == name; });
    if (found == known.end()) throw std::invalid_argument("a suite names the unknown " + name);
    picked.push_back(*found);
  }
  return picked;
}

bool is_for(Builds builds, const PolicyInfo& policy) {
  if (builds.all.find(policy.instrumentation) != std::string_view::npos) {
    return builds.own.empty() || policy.instrumentation == builds.own;
  }
  return can_run(policy.instrumentation, policy.reach, builds.own);
}

}  // namespace

std::vector<Cell> cells(Builds builds, const Matrix& matrix) {
  std::vector<Cell> all;
  for (const PolicyInfo& policy : pick(policies(), matrix.policies)) {
    if (!is_for(builds, policy)) continue;
    for (const int procs : matrix.procs) {
      for (const CollectorInfo& collector : pick(collectors(), matrix.collectors)) {
        all.push_back({policy.name, procs, collector.name});
      }
    }
  }
  return all;
}

std::string cell_name(const testing::TestParamInfo<Cell>& info) {
  return testing::PrintToString(info.param);
}

std::ostream& operator<<(std::ostream& out, const Cell& cell) {
  return out << cell.preempt << '_' << cell.procs << "p_" << cell.gc;
}

RuntimeTest::RuntimeTest() {
  config.preempt = GetParam().preempt;
  config.procs = GetParam().procs;
  config.gc = GetParam().gc;
  config.deadline = 30s;
  config.duration = 60s;
}

Result RuntimeTest::run(const std::function<void()>& main) {
  try {
    Result result = stw::run(config, main);
    EXPECT_NE(result.ended_by, EndedBy::kDuration) << "the test's body never finished";
    return result;
  } catch (const RunFailed& failure) {
    ADD_FAILURE() << "the run failed: " << failure.what();
    return failure.result();
  }
}

Result RuntimeTest::run_to_failure(const std::function<void()>& main) {
  try {
    Result result = stw::run(config, main);
    ADD_FAILURE() << "the run did not fail";
    return result;
  } catch (const RunFailed& failure) {
    EXPECT_EQ(failure.result().outcome, Outcome::kFailed);
    return failure.result();
  }
}

Reach RuntimeTest::reach() const { return pick(policies(), {config.preempt}).front().reach; }

bool RuntimeTest::policy_is(std::initializer_list<std::string_view> names) const {
  return std::find(names.begin(), names.end(), config.preempt) != names.end();
}

}  // namespace stw::test
