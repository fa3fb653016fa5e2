#include <stwlab/run.h>

#include <nlohmann/json.hpp>

#include "tests/lab/command.h"

namespace stw::lab {
namespace {

using RunCommand = CommandTest;
using nlohmann::json;

TEST_F(RunCommand, WritesEveryStopOfEveryCell) {
  const json file = json::parse(
      succeed("stwlab run chunks idle --preempt prologue,loop --set ms=1,2 --stops 5 --gap 1ms "
              "--runs 2 --seed 7 --procs 2 --deadline 20s --json - --csv a.csv --requests-csv "
              "r.csv --log a.log"));
  EXPECT_EQ(file["format"], 1);
  for (const char* key : {"version", "compiler", "kernel", "cpu", "usable_cpus"}) {
    EXPECT_TRUE(file["context"].contains(key)) << key;
  }
  std::set<json> distinct;
  std::size_t stops = 0;
  for (const json& run : file["runs"]) {
    distinct.insert(json::array({run["workload"], run["params"], run["preempt"], run["seed"]}));
    EXPECT_EQ(run["outcome"], "ok");
    EXPECT_EQ(run["ended_by"], "stops");
    EXPECT_EQ(run["params"]["goroutines"], 1);
    EXPECT_EQ(run["settings"]["gap_ns"], 1'000'000);
    ASSERT_EQ(run["requests"].size(), 5);
    EXPECT_EQ(run["requests"][4]["stop"], run["stops"].size() - 1);
    stops += run["stops"].size();
    for (const json& stop : run["stops"]) {
      const auto ns = [&](const char* key) { return stop[key].get<std::int64_t>(); };
      EXPECT_EQ(ns("pause_ns"), ns("ttsp_ns") + ns("stopped_ns") + ns("restart_ns"));
      EXPECT_EQ(stop["ps"].size(), 2);
    }
  }
  EXPECT_EQ(file["runs"].size(), 12);
  EXPECT_EQ(distinct.size(), 12);

  const Strings rows = split(trim(read("a.csv")), '\n');
  ASSERT_EQ(rows.size(), 1 + stops);
  const Strings header = split(rows[0], ',');
  ASSERT_EQ(split(rows[1], ',').size(), header.size());
  const auto column = std::find(header.begin(), header.end(), "ttsp_ns") - header.begin();
  EXPECT_EQ(split(rows[1], ',').at(column), file["runs"][0]["stops"][0]["ttsp_ns"].dump());
  EXPECT_EQ(split(trim(read("a.log")), '\n').size(), 12 + stops);

  const Strings requests = split(trim(read("r.csv")), '\n');
  ASSERT_EQ(requests.size(), 1 + 12 * 5);
  EXPECT_TRUE(mentions(requests[0], ",at_ns,ttsp_ns,timed_out,stop,pause_ns,"));
  const json& first = file["runs"][0]["requests"][0];
  EXPECT_TRUE(mentions(
      requests[1], fmt::format(",{},{},false,0,", first["at_ns"].dump(), first["ttsp_ns"].dump())));
}

TEST_F(RunCommand, AHoldoutIsAResultWithItsLineAndAdvice) {
  const std::string out =
      succeed("stwlab run spin --preempt prologue --deadline 300ms --json a.json");
  for (const char* part : {"ms / > ", "spinner workloads/spin.cc:", "held up", "no safepoint: "}) {
    EXPECT_TRUE(mentions(out, part));
  }
  const RunRecord run = read_runs("a.json").at(0);
  EXPECT_EQ(run.outcome, Outcome::kHeldUp);
  EXPECT_TRUE(mentions(out, "| " + run.source_lines.at(0).text));
  EXPECT_TRUE(mentions(succeed("stwlab show a.json --scene"), "####| never stopped"));
}

TEST_F(RunCommand, TheSecondStopOfAForcedConcurrentCollectionIsNoRequest) {
  const Strings lines =
      split(succeed("stwlab run idle --preempt prologue --gc concurrent --stops 6 --gap 100ms "
                    "--deadline 20s --markdown"),
            '\n');
  EXPECT_TRUE(mentions(replace_all(lines.at(2), " ", ""), "|forced|6|0|"));
  EXPECT_TRUE(mentions(replace_all(lines.at(3), " ", ""), "|forced-finish|"));
}

TEST_F(RunCommand, WatchesAnEndlessLoadForTwoSecondsByDefault) {
  EXPECT_TRUE(mentions(succeed("stwlab run idle --preempt prologue --json a.json"), " 2.0s "));
  const RunRecord run = read_runs("a.json").at(0);
  EXPECT_EQ(run.requests.size(), 200);
  EXPECT_GE(run.requests.back().at_ns, 1'990'000'000);
  EXPECT_FALSE(run.runtime_hash.empty());
  EXPECT_EQ(run.build, build_flavour());
}

TEST_F(RunCommand, SaysWhenARunWasCutShort) {
  EXPECT_TRUE(
      mentions(succeed("stwlab run idle --preempt prologue --stops 1000000 --duration 50ms"),
               "cut short by duration"));
}

TEST_F(RunCommand, TheSeedFixesTheOrder) {
  const auto order = [&](int seed) {
    succeed(
        fmt::format("stwlab run idle --stops 1 --gap 1ms --gc none --seed {} --json a.json", seed));
    Strings names;
    for (const RunRecord& run : read_runs("a.json")) names.push_back(run.preempt);
    return names;
  };
  const Strings first = order(1);
  EXPECT_EQ(first.size(), policies().size());
  EXPECT_EQ(order(1), first);
  EXPECT_NE(order(2), first);
}

TEST_F(RunCommand, TracesGoroutinesAndStops) {
  const json trace = json::parse(succeed(
      "stwlab run calls --preempt prologue --procs 2 --set goroutines=3 --stops 20 --gap 10ms "
      "--deadline 20s --trace - --hgrm h --json a.json"));
  std::map<std::string, int> counts;
  for (const json& event : trace["traceEvents"]) {
    ++counts[event["name"].get<std::string>()];
    EXPECT_GE(event.value("ts", 0.0), 0);
  }
  const auto stops = static_cast<int>(read_runs("a.json").at(0).stops.size());
  EXPECT_EQ(counts["forced stop"], stops);
  EXPECT_GE(counts["time-to-safepoint"], stops);
  EXPECT_GT(counts["caller"], 0);
  EXPECT_TRUE(mentions(read("h/calls-prologue-forced-ttsp.hgrm"), "Total count    =           20"));
}

TEST_F(RunCommand, TraceSlicesNestThoughARestartOutlastsTheNextRequest) {
  RunRecord run = made_run({1000, 1000, 1000});
  for (int i = 0; i < 3; ++i) {
    StopRecord& stop = run.stops[i];
    stop.at_ns = std::int64_t{4000} * i;
    stop.restart_ns = 3000;
    stop.pause_ns = 5000;
    stop.ps = {{Activity::kRequesting, 1, "", {}, 2000}, {Activity::kRunning, 2, "", 1000, 5000}};
  }
  run.warmup_stops = {run.stops[1]};
  run.stops.erase(run.stops.begin() + 1);
  write_runs("a.json", {run});

  const json trace = json::parse(succeed("stwlab show a.json --trace -"));
  std::map<int, std::vector<std::pair<double, double>>> tracks;
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    const auto begin = event["ts"].get<double>();
    tracks[event["tid"].get<int>()].emplace_back(begin, begin + event["dur"].get<double>());
  }
  EXPECT_EQ(tracks.size(), 2);
  for (const auto& [track, slices] : tracks) {
    for (const auto& [begin, end] : slices) {
      for (const auto& [later, later_end] : slices) {
        EXPECT_FALSE(begin < later && later < end && end < later_end) << begin << " " << later;
      }
    }
  }
}

TEST_F(RunCommand, NoChildOrTemporaryFileOutlivesIt) {
  for (const char* signal : {"KILL", "TERM"}) {
    write("a.json", "precious");
    succeed(fmt::format(R"(
      stwlab run calls --preempt prologue --stops 0 --duration 10m --json a.json & parent=$!
      until child=$(pgrep -P $parent -f 'measure calls'); do sleep 0.02; done
      kill -{} $parent
      while ps -o stat= -p $child | grep -qv Z; do sleep 0.02; done)",
                        signal));
    EXPECT_EQ(read("a.json"), "precious");
  }
  EXPECT_EQ(succeed("LC_ALL=C ls -A"), ".stderr\na.json\n");
}

TEST_F(RunCommand, AFullDiskIsReportedAndTheTableStillShown) {
  const Answer answer =
      shell("stwlab run idle --preempt prologue --stops 3 --gap 1ms --json /dev/full");
  EXPECT_EQ(answer.status, 1);
  EXPECT_TRUE(mentions(answer.err, "No space left"));
  EXPECT_TRUE(mentions(answer.out, "time-to-safepoint"));
}

TEST_F(RunCommand, ListAndDoctorNameWhatThereIs) {
  const std::string list = succeed("stwlab list");
  for (const char* part : {"chunks", "ms=20", "adaptive", "boehm"})
    EXPECT_TRUE(mentions(list, part));
  const std::string doctor = succeed("stwlab doctor");
  for (const char* part : {"CPU quota", "steal time", "frequency scaling", "stalls"}) {
    EXPECT_TRUE(mentions(doctor, part));
  }
}

}  // namespace
}  // namespace stw::lab
