#include "lab/analysis/cost.h"

#include <random>

#include "lab/output/summary.h"
#include "lab/plan/placement.h"
#include "tests/lab/command.h"

namespace stw::lab {
namespace {

RunRecord timed_run(const std::string& preempt, std::uint64_t placement, double wall_ns) {
  RunRecord run = made_run({}, preempt);
  run.placement = placement;
  run.settings["stops"] = std::int64_t{0};
  run.wall_ns = static_cast<std::int64_t>(wall_ns);
  return run;
}

// Six placements, at each of which `loop` takes this long and the baseline takes 1 s.
std::vector<RunRecord> steady_runs(double wall_ns) {
  std::vector<RunRecord> runs;
  for (std::uint64_t placement = 1; placement <= 6; ++placement) {
    runs.push_back(timed_run(kBaseline, placement, 1e9));
    runs.push_back(timed_run("loop", placement, wall_ns));
  }
  return runs;
}

struct Judged {
  explicit Judged(std::vector<RunRecord> runs) {
    for (RunRecord& run : runs) dataset.add(std::move(run));
    dataset.sort();
    cost = costs(dataset).at(0);
  }

  Dataset dataset;
  Cost cost;
};

TEST(Slowdown, ComesFromTheTimedRunsAloneAndStandsBesideTheWait) {
  std::vector<RunRecord> runs = steady_runs(1.25e9);
  runs.push_back(made_run({300, 400, 500}, "loop"));
  runs.back().settings["stops"] = std::int64_t{3};
  const Judged judged(runs);
  ASSERT_EQ(judged.dataset.cells().size(), 1);
  EXPECT_EQ(judged.cost.cell, judged.dataset.cells().front());
  EXPECT_TRUE(mentions(cost_table(judged.dataset).text(), "+25.0%  [+25.0%, +25.0%]  400ns /"));
}

// Each build has its own luck at each placement, far larger than the noise between repeats.
TEST(Slowdown, HasAnIntervalThatHoldsTheTruthDespiteLayoutLuckAndDrift) {
  std::mt19937_64 random(1);
  const auto noise = [&](double width) {
    return 1 + width * static_cast<double>(random() % 1000) / 1000;
  };
  constexpr int kTrials = 100;
  for (const double truth : {1.0, 1.5}) {
    int covered = 0;
    int shown_slower = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<RunRecord> runs;
      for (std::uint64_t placement = 1; placement <= 9; ++placement) {
        const double drift = noise(2);
        for (const auto& [name, time] : {std::pair{kBaseline, 1e9}, {"loop", truth * 1e9}}) {
          const double placed = time * drift * noise(0.3);
          for (int repeat = 0; repeat < 3; ++repeat) {
            runs.push_back(timed_run(name, placement, placed * noise(0.001)));
          }
        }
      }
      const Cost cost = Judged(runs).cost;
      ASSERT_EQ(cost.placements, 9);
      const Interval found = cost.slowdown.value_or(Interval{});
      covered += found.low.value <= truth && truth <= found.high.value ? 1 : 0;
      shown_slower += found.low.value > 1 ? 1 : 0;
    }
    EXPECT_GE(covered, 90);
    EXPECT_NEAR(shown_slower, truth > 1 ? kTrials : 0, 6);
  }
}

TEST(Slowdown, OfCountedStepsAllowsForTheUnfinishedOne) {
  std::vector<RunRecord> runs = steady_runs(1e9);
  for (RunRecord& run : runs) {
    run.ended_by = EndedBy::kDuration;
    run.progress = run.preempt == kBaseline ? 20 : 10;
  }
  const Interval found = Judged(runs).cost.slowdown.value_or(Interval{});
  EXPECT_DOUBLE_EQ(found.median.value, 2);
  EXPECT_DOUBLE_EQ(found.low.value, 20.0 / 11);
  EXPECT_DOUBLE_EQ(found.high.value, 21.0 / 10);
}

TEST(Slowdown, IsWithheldOrMarkedWhereStopsGotInTheWay) {
  const auto with_change = [](std::size_t run, auto change) {
    std::vector<RunRecord> runs = steady_runs(1e9);
    change(runs[run]);
    return Judged(runs).cost;
  };
  const auto hold_up = [](RunRecord& run) { run.outcome = Outcome::kHeldUp; };
  const auto wait_long = [](RunRecord& run) { run.stops = made_run({600'000'000}).stops; };
  const auto cut_short = [](RunRecord& run) { run.ended_by = EndedBy::kDuration; };

  EXPECT_EQ(with_change(0, hold_up).problem, "the unchecked build was held up");
  EXPECT_TRUE(mentions(with_change(0, wait_long).problem, "waited for safepoints for 10%"));
  const auto wait_a_little = [](RunRecord& run) { run.stops = made_run({120'000'000}).stops; };
  EXPECT_DOUBLE_EQ(with_change(0, wait_a_little).slowdown.value_or(Interval{}).high.value,
                   1 / 0.98);
  EXPECT_EQ(with_change(1, hold_up).problem, "it was held up");
  EXPECT_FALSE(with_change(1, cut_short).slowdown);
  EXPECT_TRUE(with_change(1, wait_long).includes_waiting());
  EXPECT_FALSE(with_change(1, [](RunRecord&) {}).includes_waiting());
}

TEST(Slowdown, OfALoadThatEndsAtOnceGetsAWarning) {
  std::vector<RunRecord> runs = steady_runs(1e9);
  EXPECT_FALSE(mentions(join(caveats(Judged(runs).dataset)), "Give it more work"));
  for (RunRecord& run : runs) run.wall_ns = 50'000;
  EXPECT_TRUE(mentions(join(caveats(Judged(runs).dataset)), "Give it more work"));
}

TEST(Placement, IsTheSameForOneBuildAndDiffersBetweenAny) {
  Build build;
  build.placement = 1;
  std::set<std::string> scripts{placement_script(build), placement_script(build)};
  EXPECT_EQ(scripts.size(), 1);
  build.placement = 2;
  scripts.insert(placement_script(build));
  build.is_baseline = true;
  scripts.insert(placement_script(build));
  EXPECT_EQ(scripts.size(), 3);
}

class CostCommand : public CommandTest {};

TEST_F(CostCommand, TimesWhatFinishesOrCountsAndSaysWhyNotTheRest) {
  write("s.toml", R"(workloads = ["costly.cc"]
                     preempt = "signal"
                     gc = "parallel"
                     procs = 2
                     deadline = "20s"
                     watch = "20ms"
                     cost = true
                     placements = 3
                     cost-time = "300ms"
                     runs = 1)");
  const std::string tables =
      succeed("cp $DATA/{costly.cc,has_checks.h} .; stwlab sweep s.toml --out out");
  EXPECT_TRUE(mentions(
      tables, "uncounted has no slowdown: the unchecked build neither finishes nor counts"));

  std::map<std::string, int> timed_runs;
  std::set<double> offsets;
  for (const RunRecord& run : read_runs("out/results.json")) {
    if (!run.placement) continue;
    ++timed_runs[run.workload];
    EXPECT_EQ(run.outcome, Outcome::kOk);
    EXPECT_TRUE(run.requests.empty());
    if (run.workload == "uncounted") continue;
    EXPECT_EQ(run.metrics.at("checked"), run.preempt == kBaseline ? 0 : 1);
    EXPECT_EQ(has_finished(run), run.workload == "collected");
    if (run.workload == "planted") offsets.insert(run.metrics.at("offset"));
  }
  const std::map<std::string, int> expected{{"planted", 6}, {"collected", 6}, {"uncounted", 1}};
  EXPECT_EQ(timed_runs, expected);
  EXPECT_GE(offsets.size(), 5);

  Dataset dataset;
  dataset.add_file(directory_ / "out/results.json");
  dataset.sort({"planted"});
  const Interval planted = costs(dataset).at(0).slowdown.value_or(Interval{});
  EXPECT_GT(planted.median.value, 1e4);
  EXPECT_LT(planted.median.value, 1e8);
}

TEST_F(CostCommand, RefusesOptionsThatCannotApply) {
  refuse("stwlab run spin --placements 6", {"--placements", "only with --cost"});
  refuse("stwlab run spin --cost --preempt loop --placements 0", {"the least is 1"});
  refuse("stwlab run spin --cost --preempt loop --cost-time 1us", {"the least is 1ms"});
  refuse("stwlab run spin --cost --preempt loop --placements 6,9", {"one too many"});
}

}  // namespace
}  // namespace stw::lab
