#include "lab/report/history.h"
#include "tests/lab/command.h"

namespace stw::lab {
namespace {

class Report : public CommandTest {
 protected:
  // The sentences that the report of these runs opens with.
  std::string findings_of(const std::vector<RunRecord>& runs, const std::string& options = "") {
    write_runs("a.json", runs);
    succeed("rm -rf out; stwlab report a.json --out out " + options);
    const std::string page = read("out/index.html");
    const std::size_t start = page.find("id=\"findings\"");
    return page.substr(start, page.find("</ul>", start) - start);
  }

  std::size_t count_in(const std::string& file, const std::string& wanted) const {
    const std::string text = read(file);
    return (text.size() - replace_all(text, wanted, "").size()) / wanted.size();
  }
};

// Runs with one stop each, which waits `least_ns` in the first and 100 ns more in each further one.
void add_runs(std::vector<RunRecord>& runs, const std::string& preempt, std::int64_t least_ns,
              int count = 6) {
  for (int i = 0; i < count; ++i) runs.push_back(made_run({least_ns + 100 * i}, preempt));
}

// Each run takes 100 ms of its own, 10 ms of waiting for a safepoint, and the collector's time.
std::vector<RunRecord> heap_sweep() {
  std::vector<RunRecord> runs;
  for (const auto& [gc, stopped_ms] : {std::pair{"boehm", 220}, {"parallel", 44}}) {
    for (const int growth : {2, 4}) {
      for (std::uint64_t seed = 0; seed < 6; ++seed) {
        RunRecord& run = runs.emplace_back(made_run({10'000'000}));
        run.gc = gc;
        run.seed = seed;
        run.settings["heap_growth"] = static_cast<double>(growth);
        const std::int64_t stopped_ns = std::int64_t{1'000'000} * stopped_ms / growth;
        run.stops[0].stopped_ns = stopped_ns;
        run.stops[0].pause_ns = run.stops[0].ttsp_ns + stopped_ns;
        run.wall_ns = 100'000'000 + run.stops[0].pause_ns;
        run.collector_cpu_ns = 2 * stopped_ns;
        run.cpu_ns = 176'000'000 + 2 * stopped_ns;
        run.peak_rss_bytes = growth << 24;
      }
    }
  }
  return runs;
}

// The y of each marker in a figure's script, in the order of drawing.
std::vector<double> plotted(const std::string& script) {
  std::vector<double> ys;
  const Strings lines = split(script, '\n');
  for (std::size_t i = 0; i + 2 < lines.size(); ++i) {
    const Strings numbers = split(lines[i + 1], ' ');
    if (lines[i].ends_with("<< END") && numbers.size() == 2 && lines[i + 2] == "END") {
      ys.push_back(std::stod(numbers[1]));
    }
  }
  return ys;
}

StopRecord stop_of(std::int64_t pause_ns) {
  StopRecord stop;
  stop.pause_ns = pause_ns;
  return stop;
}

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
  for (const char* fetch : {"<link", " src=", "href=\"http"}) {
    EXPECT_FALSE(mentions(page, fetch));
  }
}

TEST_F(Report, AnyFiniteMetricGetsAFigure) {
  std::vector<RunRecord> runs;
  for (const double value :
       {std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest(),
        std::numeric_limits<double>::denorm_min()}) {
    RunRecord& run = runs.emplace_back(made_run({1000}));
    run.params["size"] = value;
    run.workload_metrics = {"best", "best_ns", fmt::format("only{}", runs.size())};
    for (const std::string& name : run.workload_metrics) run.metrics[name] = value;
  }
  write_runs("a.json", runs);
  succeed("timeout 100 stwlab report a.json --x size --y best --out r");
  for (const char* name : {"best", "best_ns", "only1", "only2", "only3"}) {
    EXPECT_TRUE(mentions(read(fmt::format("r/metric-{}.svg", name)), "</svg>")) << name;
  }
  EXPECT_TRUE(mentions(read("r/best-by-size.svg"), "best (cut off at 1e+290)"));
}

TEST_F(Report, NamesStayText) {
  const std::string name = "=<i>&\"`touch ran`\\' @x %s{_";
  std::vector<RunRecord> runs{made_run({5000, 900'000}, name), made_run({6000}, name)};
  for (RunRecord& run : runs) {
    run.workload = name;
    run.params[name] = run.stops[0].ttsp_ns;
    run.param_help[name] = name;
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

TEST_F(Report, TheSeriesIsWhateverWasVaried) {
  findings_of(heap_sweep(), "--x heap-growth --y wall");
  const std::string chosen = "out/wall-by-heap-growth";
  EXPECT_EQ(plotted(read(chosen + ".gp")), (std::vector{220e6, 165e6, 132e6, 121e6}));
  EXPECT_EQ(count_in(chosen + ".gp", "\nplot "), 1);
  for (const char* words : {">boehm<", ">parallel<", "wall time", " ms<", "of the live heap"}) {
    EXPECT_TRUE(mentions(read(chosen + ".svg"), words));
  }
  EXPECT_EQ(count_in("out/sweep-heap-growth.gp", "\nplot "), 2);

  findings_of(heap_sweep(), "--x gc --y cpu --series heap-growth");
  EXPECT_EQ(plotted(read("out/cpu-by-gc.gp")), (std::vector{396e6, 220e6, 286e6, 198e6}));
  EXPECT_TRUE(mentions(read("out/percentiles.svg"), ">heap-growth=4<"));
}

TEST_F(Report, OverheadIsAgainstTheLeastDistilledCost) {
  std::vector<RunRecord> runs = heap_sweep();
  // It would be the baseline by far, had it finished.
  RunRecord& cut_short = runs.emplace_back(runs.back());
  cut_short.gc = "none";
  cut_short.ended_by = EndedBy::kHeapLimit;
  cut_short.wall_ns /= 2;
  const std::string found = findings_of(runs);
  // The baselines are 110 ms of wall time, which includes the wait, and 176 ms of CPU time.
  EXPECT_EQ(plotted(read("out/overhead-by-heap-growth.gp")),
            (std::vector<double>{100, 50, 20, 10, 125, 62.5, 25, 12.5}));
  EXPECT_TRUE(mentions(found, "CPU time at least 62% under boehm and 12% under parallel."));
  EXPECT_TRUE(mentions(found, "wall time falls under boehm (220 ms to 165 ms)"));
  EXPECT_TRUE(mentions(read("out/time-by-memory.svg"), "64 MiB"));
  EXPECT_TRUE(mentions(read("out/index.html"), "did not finish in load heap-growth=4 gc=none"));
}

TEST_F(Report, CostIsThatOfTheUsersOwnLoad) {
  std::vector<RunRecord> runs{made_run({5000}), made_run({300}, "loop")};
  for (std::int64_t placement = 0; placement < 6; ++placement) {
    for (const auto& [preempt, wall_ns] : {std::pair{kBaseline, std::int64_t{1024}},
                                           {"prologue", 992 + 16 * placement},
                                           {"loop", 1152 + 16 * placement}}) {
      RunRecord& run = runs.emplace_back(made_run({}, preempt));
      run.placement = placement;
      run.wall_ns = wall_ns;
    }
  }
  EXPECT_TRUE(mentions(findings_of(runs),
                       "slower under loop (+12.5% to +20.4%); no cost is clear under prologue "
                       "(-3.2% to +4.7%)"));
  EXPECT_TRUE(mentions(read("out/cost.gp"), "\n16.40625 300\n"));
  EXPECT_TRUE(mentions(read("out/slowdown.svg"), "slowdown against no checks"));
}

TEST_F(Report, FindingsClaimOnlyWhatTheIntervalsSupport) {
  std::vector<RunRecord> runs;
  add_runs(runs, "loop", 500);
  add_runs(runs, "page", 900);
  EXPECT_TRUE(mentions(findings_of(runs), "but the intervals do not tell these apart."));

  add_runs(runs, "prologue", 25'900, 5);
  EXPECT_TRUE(mentions(findings_of(runs), "but it takes six runs of each to rank them."));

  add_runs(runs, "prologue", 26'000, 1);
  runs.back().oversubscribed = true;
  EXPECT_TRUE(
      mentions(findings_of(runs),
               "is lower under loop (750 ns) than under prologue (26 µs), by a factor of at "
               "least 25. These runs do not tell loop from page. Runs here had too few CPUs"));
}

TEST_F(Report, NarrowFiguresFitAColumnAndMarkOversubscription) {
  std::vector<RunRecord> runs;
  for (int i = 0; i < 50; ++i) {
    RunRecord& run = runs.emplace_back(made_run({1000 + i}, fmt::format("policy{}", i % 10)));
    run.params["ms"] = std::int64_t{i / 10};
    run.param_help["ms"] = std::string("Milliseconds in each stretch");
    run.oversubscribed = i == 0;
  }
  findings_of(runs, "--width 3.3in");
  EXPECT_TRUE(mentions(read("out/sweep-ms.svg"), "milliseconds in each stretch (ms)"));
  for (const std::string name : {"overview", "sweep-ms", "percentiles", "phases", "utilisation"}) {
    EXPECT_TRUE(mentions(read("out/" + name + ".svg"), "oversubscribed")) << name;
  }
  EXPECT_FALSE(mentions(read("out/percentiles-2.svg"), "oversubscribed"));

  const Strings sizes = split(trim(succeed("for f in out/*.pdf; do pdfinfo $f; done | "
                                           "awk '/^Page size/ { print $3, $5 }'")),
                              '\n');
  EXPECT_GE(sizes.size(), 7);
  for (const std::string& size : sizes) {
    EXPECT_NEAR(std::stod(size), 3.3 * 72 - 0.5, 0.51);
    EXPECT_LE(std::stod(split(size, ' ').at(1)), 8.5 * 72);
  }
}

TEST_F(Report, RefusesWhatItCannotDraw) {
  const std::string report = "stwlab report \"$DATA/format-1.json\" --out out ";
  refuse(report + "--x heap", {"--x", "'heap'", "heap-growth", "wall"});
  refuse(report + "--y ms", {"--y", "ttsp", "collections"});
  refuse(report + "--y slowdown", {"--y", "--cost"});
  refuse(report + "--x ms --y wall", {"no cell has both"});
  refuse(report + "--x gc --series gc", {"is the series too"});
  refuse(report + "--series wall", {"--series", "preempt"});
  refuse(report + "--width 3.3", {"--width", "in, cm"});
  refuse(report + "--width 1cm", {"2.5in"});
  EXPECT_FALSE(fs::exists(directory_ / "out"));
}

TEST_F(Report, ChoosingAStopInChromiumShowsItsLanesCauseAndStack) {
  if (shell("command -v chromium").status != 0) GTEST_SKIP() << "chromium is not installed";
  const std::string hostile = "</script><i>x<!--";
  RunRecord late = made_run({300, 400, 5000, 600, 4000, 500}, "prologue");
  late.stops[2].holdout = Holdout{2,
                                  hostile,
                                  Cause::kNoSafepoint,
                                  "spin",
                                  "my.cc",
                                  7,
                                  {{"spin", "my.cc", 7, ""}, {"main", "my.cc", 20, ""}},
                                  {}};
  late.stops[2].ps = {{Activity::kRequesting, 1, "main", {}, 6000},
                      {Activity::kRunning, 2, "worker", 5000, 6000}};
  late.source_lines = {{"my.cc", 7, "while (busy) {}"}};
  late.stack_lines = {{"my.cc", 20, "spin(); // " + hostile}};
  write_runs("a.json", {made_run({100, 200}, "none"), late});

  // The copy lies alone in its folder, and no name of a host resolves.
  const std::string seen = succeed(R"sh(stwlab report a.json --out out >/dev/null
    { cat out/index.html; echo "<script>"; cat "$DATA/report_reader.js"; echo "</script>"; } >page.html
    rm -r out
    ((EUID > 0)) || as_root=--no-sandbox
    HOME=$PWD chromium --headless $as_root --disable-gpu --disable-quic --no-first-run --disable-sync \
      --disable-background-networking --disable-component-update --user-data-dir="$PWD/profile" \
      --host-resolver-rules="MAP * ~NOTFOUND" --window-size=1000,800 --dump-dom "file://$PWD/page.html")sh");
  for (const char* line : {
           "opened: Stop 3 of 6 A forced stop at 5.4 µs. It waited 5 µs for safepoints",
           "Held up by &lt;/script&gt;&lt;i&gt;x&lt;!-- my.cc:7 (no safepoint).",
           "P1 worker stopped after 5.0 µs",
           "spin my.cc:7 while (busy) {} main my.cc:20 spin(); // &lt;/script&gt;",
           "All 6 stops of this run are shown.",
           "painted: true",
           "collecting for 1 µs, holding out for 5 µs, stopped for 1 µs",
           "next: Stop 4 of 6",
           "clicked: Stop 1 of 6",
           "arrow: Stop 2 of 6",
           "zoomed: Stop 6 of 6",
           "longest: Stop 3 of 6",
           "first run: Stop 2 of 2",
           "markup from data: 0",
       }) {
    EXPECT_TRUE(mentions(seen, line));
  }
  EXPECT_FALSE(mentions(seen, "error:"));
}

TEST(History, OfManyStopsItKeepsAFairSampleAndEverySpike) {
  constexpr std::size_t kStops = 300'000;
  Histories histories;
  for (std::size_t i = 0; i < kStops; ++i) histories.add(stop_of(i % 1000 == 777 ? 9000 : 10));
  const Cell cell;
  histories.place_run(histories.end_run({}), cell);
  const RunHistory history = histories.finish().at(0).history;

  EXPECT_EQ(history.stops(), kStops);
  EXPECT_LT(history.kept().size(), kStops / 5);
  std::size_t spikes = 0;
  std::size_t firsts = 0;
  for (const NumberedStop& each : history.kept()) {
    ++(each.index % history.stride() == 0 ? firsts : spikes);
    EXPECT_EQ(each.stop.pause_ns, each.index % history.stride() == 0 ? 10 : 9000);
  }
  EXPECT_EQ(spikes, kStops / 1000);
  EXPECT_EQ(firsts, kStops / history.stride());
}

TEST(History, OfManyRunsItKeepsThoseWithTheLongestPauses) {
  constexpr std::int64_t kRuns = 10'000;
  Histories histories;
  const Cell cell;
  for (std::int64_t run = 0; run < kRuns; ++run) {
    histories.add(stop_of(kRuns - run));
    histories.place_run(histories.end_run({}), cell);
  }
  // This run is never placed, like one that an earlier file held too.
  histories.add(stop_of(2 * kRuns));
  histories.end_run({});

  const std::vector<ShownRun> runs = histories.finish();
  EXPECT_EQ(histories.runs_with_stops(), kRuns);
  ASSERT_LT(runs.size(), kRuns / 2);
  EXPECT_EQ(runs.at(0).history.longest_pause_ns(), kRuns);
  EXPECT_EQ(runs.back().history.longest_pause_ns(), kRuns + 1 - std::ssize(runs));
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
