#include <stwlab/runtime/cpu_meter.h>

#include <thread>

#include "lab/analysis/dataset.h"
#include "tests/lab/command.h"

namespace stw::lab {
namespace {

using namespace std::chrono_literals;
using rt::CpuAccount;

rt::Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return rt::to_duration(time);
}

// Returns what it has really used, which is at least `wanted`.
rt::Duration burn(rt::Duration wanted) {
  const rt::Duration start = thread_cpu_time();
  while (thread_cpu_time() - start < wanted) continue;
  return thread_cpu_time() - start;
}

TEST(CpuMeter, ChargesNeitherSleepNorWhatAnInnerMeterCharged) {
  const rt::Duration start = thread_cpu_time();
  if (thread_cpu_time() == start) GTEST_SKIP() << "the CPU clock moves only in ticks";
  const rt::Duration spinning_before = cpu_charged_to(CpuAccount::kSpinning);
  const rt::Duration collector_before = cpu_charged_to(CpuAccount::kCollector);
  rt::Duration in_outer{};
  rt::Duration in_inner{};
  {
    const rt::CpuMeter outer(CpuAccount::kSpinning);
    in_outer = burn(10ms);
    std::this_thread::sleep_for(10ms);
    const rt::CpuMeter inner(CpuAccount::kCollector);
    in_inner = burn(20ms);
    std::this_thread::sleep_for(10ms);
  }
  const rt::Duration in_all = thread_cpu_time() - start;
  const rt::Duration spinning = cpu_charged_to(CpuAccount::kSpinning) - spinning_before;
  const rt::Duration collector = cpu_charged_to(CpuAccount::kCollector) - collector_before;
  EXPECT_GE(spinning, in_outer - 200us);
  EXPECT_GE(collector, in_inner - 200us);
  EXPECT_LE(spinning + collector, in_all + 200us);
}

class CpuTime : public CommandTest {};

TEST_F(CpuTime, LeavesOutSleepAndTheRequesterAndFindsEachCollectorsWork) {
  const std::string table = succeed(
      "stwlab run $DATA/burners.cc --preempt prologue --gc boehm,parallel,concurrent --procs 2 "
      "--deadline 20s --json a.json");
  EXPECT_TRUE(mentions(table, "CPU  collector CPU  peak memory"));
  const std::vector<RunRecord> runs = read_runs("a.json");
  ASSERT_EQ(runs.size(), 6);
  for (const RunRecord& run : runs) {
    SCOPED_TRACE(run.workload + " under " + run.gc);
    const rt::Duration collector(run.collector_cpu_ns.value_or(0));
    const rt::Duration program = rt::Duration(run.cpu_ns.value_or(0)) - collector;
    if (run.workload == "collector") {
      // With one of two markers left out, the two parts would be about equal.
      EXPECT_GT(collector, 3 * program);
      continue;
    }
    const std::chrono::duration<double, std::nano> burnt(run.metrics.at("burnt_ns"));
    EXPECT_GT(run.spin_cpu_ns, 0);
    EXPECT_LT(program, burnt + 50ms);
    // What it burnt during set-up is rightly left out.
    const std::chrono::duration<double, std::nano> missed(
        std::max(run.metrics.at("since_burning_began_ns") - static_cast<double>(run.wall_ns), 0.0));
    EXPECT_GT(program, burnt - missed - 5ms);
  }
}

TEST_F(CpuTime, StaysAbsentFromOlderResults) {
  const std::string table =
      succeed("stwlab show $DATA/format-1.json --json a.json --runs-csv a.csv");
  EXPECT_FALSE(mentions(table, "collector CPU"));
  EXPECT_FALSE(mentions(read("a.json"), "\"cpu_ns\""));
  const RunRecord run = read_runs("a.json").at(0);
  EXPECT_EQ(use_of(run, Resource::kCpu), std::nullopt);
  EXPECT_EQ(use_of(run, Resource::kCollectorCpu), std::nullopt);
  EXPECT_TRUE(mentions(read("a.csv"), fmt::format(",{},,,,", run.wall_ns)));
}

TEST_F(CpuTime, TheRunsCsvHasARowForEveryRunAndKeepsTextAsText) {
  RunRecord stopless = made_run({});
  stopless.wall_ns = 900;
  stopless.cpu_ns = 700;
  stopless.collector_cpu_ns = 0;
  stopless.metrics = {{"a,b", -1.5}, {"wall_ns", 3}};
  RunRecord failed = made_run({10, 20});
  failed.outcome = Outcome::kFailed;
  failed.error = "=1+1";
  failed.settings["command"] = std::string("@x");
  write_runs("a.json", {stopless, failed});
  EXPECT_EQ(shell("stwlab show a.json --runs-csv a.csv").status, 1);

  const Strings rows = split(trim(read("a.csv")), '\n');
  ASSERT_EQ(rows.size(), 3);
  EXPECT_TRUE(mentions(rows[0], ",outcome,ended_by,error,wall_ns,cpu_ns,collector_cpu_ns,"));
  EXPECT_TRUE(mentions(rows[1], ",ok,finished,,900,700,0,"));
  EXPECT_TRUE(mentions(rows[2], ",failed,finished,'=1+1,4060,,,"));
  EXPECT_TRUE(mentions(rows[2], ",2,0,30,2030,"));
  EXPECT_TRUE(rows[0].ends_with(",\"metric_a,b\",metric_wall_ns,setting_command")) << rows[0];
  EXPECT_TRUE(rows[1].ends_with(",-1.5,3,")) << rows[1];
  EXPECT_TRUE(rows[2].ends_with(",,,'@x")) << rows[2];
  EXPECT_EQ(split(rows[0], ',').size(), split(rows[2], ',').size() + 1);
}

}  // namespace
}  // namespace stw::lab
