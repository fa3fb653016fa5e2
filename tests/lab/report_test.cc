#include "tests/lab/command.h"

namespace stw::lab {
namespace {

using Report = CommandTest;

TEST_F(Report, DrawsEveryFigureIntoOneOfflinePage) {
  succeed("stwlab report \"$DATA/format-1.json\" --poll-cost cost.json --out out");
  const std::string page = read("out/index.html");
  for (const std::string name :
       {"overview", "sweep-ms", "percentiles", "phases", "utilisation", "timeline", "holdouts"}) {
    const std::string svg = read("out/" + name + ".svg");
    ASSERT_TRUE(mentions(svg, "<svg")) << name;
    EXPECT_TRUE(mentions(page, svg.substr(svg.find("<desc>")))) << name;
    EXPECT_TRUE(read("out/" + name + ".pdf").starts_with("%PDF")) << name;
  }
  for (const char* fetch : {"<script", "<link", " src=", "href=\"http"}) {
    EXPECT_FALSE(mentions(page, fetch));
  }
}

TEST_F(Report, AnyFiniteMetricGetsAFigure) {
  std::vector<RunRecord> runs;
  for (const double value :
       {std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest(),
        std::numeric_limits<double>::denorm_min()}) {
    RunRecord& run = runs.emplace_back(made_run({1000}));
    run.workload_metrics = {"best", "best_ns", fmt::format("only{}", runs.size())};
    for (const std::string& name : run.workload_metrics) run.metrics[name] = value;
  }
  write_runs("a.json", runs);
  succeed("timeout 20 stwlab report a.json --out r");
  for (const char* name : {"best", "best_ns", "only1", "only2", "only3"}) {
    EXPECT_TRUE(mentions(read(fmt::format("r/metric-{}.svg", name)), "</svg>")) << name;
  }
}

TEST_F(Report, NamesStayText) {
  const std::string name = "=<i>&\"`touch ran`\\' @x %s{_";
  std::vector<RunRecord> runs{made_run({5000, 900'000}, name), made_run({6000}, name)};
  for (RunRecord& run : runs) {
    run.workload = name;
    run.params[name] = run.stops[0].ttsp_ns;
    run.metrics[name] = 1;
    run.workload_metrics = {name};
    run.stops[0].holdout =
        Holdout{1, name, Cause::kBlocked, name, name, 1, {{name, name, 1, name}}, {}};
    run.stops.back().ps = {{Activity::kRunning, 1, name, 100, 200}};
    run.source_lines = {{name, 1, name}};
  }
  write_runs("a.json", runs, {{"cpu", name}, {name, name}});
  succeed("stwlab report a.json --out out && stwlab show a.json --csv a.csv");

  EXPECT_EQ(succeed("find . -name ran"), "");
  EXPECT_FALSE(mentions(read("out/index.html"), "<i>"));
  EXPECT_TRUE(mentions(read("out/overview.svg"), "=&lt;i>&amp;\"`touch ran`\\' @x %s{_"));
  EXPECT_TRUE(split(read("a.csv"), '\n').at(1).starts_with("\"'=<i>&\"\"`"));
}

TEST_F(Report, MergesShardsButKeepsMachinesApart) {
  const Values here{{"cpu", std::string("Here")}};
  write_runs("a.json", {made_run({1})}, here);
  write_runs("b.json", {made_run({2})}, here);
  write_runs("c.json", {made_run({3})}, {{"cpu", std::string("There")}});
  succeed("stwlab report a.json b.json a.json --out same");
  EXPECT_TRUE(mentions(read("same/index.html"), "2 stops in 2 runs of 1 cell, on Here"));
  succeed("stwlab report a.json b.json c.json --out apart");
  EXPECT_TRUE(mentions(read("apart/index.html"), "3 stops in 3 runs of 2 cells, on 2 machines"));
}

TEST_F(Report, CopesWithNoStopsAndWithZeroes) {
  RunRecord crashed = made_run({});
  crashed.outcome = Outcome::kCrashed;
  crashed.error = "it broke";
  write_runs("a.json", {crashed});
  succeed("stwlab report a.json --out out");
  EXPECT_TRUE(mentions(read("out/index.html"), "it broke"));

  RunRecord zeroes = made_run({0});
  zeroes.stops[0] = {};
  zeroes.stops[0].ps.resize(1);
  write_runs("a.json", {zeroes});
  succeed("stwlab report a.json --out out");
}

}  // namespace
}  // namespace stw::lab
