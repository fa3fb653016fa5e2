#include "lab/analysis/dataset.h"

#include "lab/output/holdouts.h"
#include "lab/output/summary.h"
#include "tests/lab/command.h"

namespace stw::lab {
namespace {

Dataset pooled(std::vector<RunRecord> runs) {
  Dataset dataset;
  for (RunRecord& run : runs) dataset.add(std::move(run));
  dataset.sort();
  return dataset;
}

TEST(Pooling, JoinsOnlyRunsOfEqualSettingsSourceAndMachine) {
  const auto cells_with = [](auto change) {
    RunRecord other = made_run({2});
    change(other);
    return pooled({made_run({1}), other}).cells().size();
  };
  EXPECT_EQ(cells_with([](RunRecord& run) { run.seed = 9; }), 1);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.settings["deadline_ns"] = 1e9; }), 1);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.settings["deadline_ns"] = 2e9; }), 2);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.settings["not_yet_invented"] = true; }), 2);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.params["ms"] = 1.0; }), 2);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.source_hash = "edited"; }), 2);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.runtime_hash = "edited"; }), 2);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.build = "checked"; }), 2);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.context["machine"] = std::string("node2"); }), 1);
  EXPECT_EQ(cells_with([](RunRecord& run) { run.context["cpu"] = std::string("other"); }), 2);
}

TEST(Pooling, IgnoresWhatAGapWasFittedTo) {
  std::vector<RunRecord> runs{made_run({1}), made_run({2})};
  for (RunRecord& run : runs) {
    run.settings["gap_ns"] = run.stops[0].ttsp_ns;
    run.derived_settings = {"gap_ns"};
  }
  EXPECT_EQ(pooled(runs).cells().size(), 1);
}

TEST(Pooling, KeepsOutWarmUpsFaultsAndStopsOfTheOtherReason) {
  RunRecord run = made_run({10, 20, 5000});
  run.stops[2].reason = StopReason::kHeap;
  run.warmup_stops = made_run({7000}).stops;
  RunRecord failed = made_run({9000});
  failed.outcome = Outcome::kFailed;

  const Dataset dataset = pooled({run, failed});
  const std::vector<Row> rows = dataset.rows();
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].series().ttsp.all.sorted(), (std::vector<std::int64_t>{10, 20}));
  EXPECT_EQ(rows[1].series().ttsp.all.sorted(), std::vector<std::int64_t>{5000});
  EXPECT_TRUE(mentions(stops_table(dataset).text(), "failed (1 run)"));
}

TEST(Table, KeepsTimeOutsAsLowerBoundsAndMarksThinPercentiles) {
  const Dataset dataset =
      pooled({made_run({300, 400, 1'003'000'000}), made_run({100, 200}, "loop")});
  const std::string table = stops_table(dataset).text();
  EXPECT_TRUE(mentions(table, "400ns / > 1s* / > 1s"));
  EXPECT_TRUE(mentions(table, "100ns / 200ns* / 200ns"));
  EXPECT_TRUE(mentions(join(caveats(dataset)), "Too few stops for a p99"));
  EXPECT_EQ(caveats(pooled({made_run(std::vector<std::int64_t>(100, 5000))})), Strings{});
}

// Forced stops with these times to safepoint and phases.
Dataset concurrent_stops(const std::vector<std::pair<std::int64_t, Phase>>& stops) {
  std::vector<std::int64_t> times;
  times.reserve(stops.size());
  for (const auto& [ns, phase] : stops) times.push_back(ns);
  RunRecord run = made_run(times);
  for (std::size_t i = 0; i < stops.size(); ++i) run.stops[i].work.phase = stops[i].second;
  return pooled({run});
}

TEST(Pooling, KeepsApartTheStopsThatFinishAForcedCycle) {
  constexpr std::int64_t kTimeOut = 1'000'000'000;
  const Dataset dataset = concurrent_stops({{10, Phase::kStartMarking},
                                            {900, Phase::kFinishMarking},
                                            {kTimeOut, Phase::kNone},
                                            {20, Phase::kStartMarking},
                                            {kTimeOut, Phase::kNone},
                                            {800, Phase::kFinishMarking}});
  const std::vector<Row> rows = dataset.rows();
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].series().ttsp.all.sorted(), (std::vector<std::int64_t>{10, 20, kTimeOut}));
  EXPECT_EQ(rows[1].series().ttsp.all.sorted(), (std::vector<std::int64_t>{800, 900, kTimeOut}));
  EXPECT_TRUE(rows[0].series().cycle_pause.percentile(1).at_least);
  EXPECT_EQ(dataset.label(rows[1]), "load (forced-finish)");
  EXPECT_TRUE(mentions(stops_table(dataset).text(), "forced-finish"));
}

TEST(Table, AddsUpThePausesOfEachFinishedConcurrentCycle) {
  const Dataset dataset = concurrent_stops({{1000, Phase::kStartMarking},
                                            {3000, Phase::kFinishMarking},
                                            {1000, Phase::kStartMarking},
                                            {2000, Phase::kFinishMarking},
                                            {4000, Phase::kFinishMarking},
                                            {1000, Phase::kStartMarking}});
  EXPECT_EQ(dataset.rows()[0].series().cycle_pause.sorted(),
            (std::vector<std::int64_t>{6000, 10'000}));
}

TEST(Table, CountsOnceTheTimeInWhichTwoPausesOfACycleOverlap) {
  RunRecord run = made_run({1000, 3000});
  run.stops[0].work.phase = Phase::kStartMarking;
  run.stops[1].work.phase = Phase::kFinishMarking;
  run.stops[1].at_ns = run.stops[0].pause_ns - 500;
  EXPECT_EQ(pooled({run}).rows()[0].series().cycle_pause.sorted(), std::vector<std::int64_t>{5500});
}

TEST(Places, AreRankedByAllTheWaitingThatTheyCaused) {
  RunRecord run = made_run({400'000, 400'000, 700'000, 50});
  for (int i = 0; i < 3; ++i) {
    run.stops[i].holdout =
        Holdout{7, "worker", Cause::kNoSafepoint, "f", "a.cc", i < 2 ? 1 : 2, {}, {}};
  }
  const std::vector<RankedLoop> ranking = rank_loops(pooled({run}), 10);
  ASSERT_EQ(ranking.size(), 2);
  EXPECT_EQ(describe_holdout(ranking[0].loop.main().holdout), "worker a.cc:1 (no safepoint)");
  EXPECT_EQ(ranking[0].loop.waited_ns, 800'000);
}

}  // namespace
}  // namespace stw::lab
