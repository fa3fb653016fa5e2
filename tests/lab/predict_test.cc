// `stwlab predict`, on made-up runs whose projection has a closed form, and on a real one.
#include <stwlab/run.h>

#include <cmath>

#include "lab/support/units.h"
#include "tests/lab/command.h"

namespace stw::lab {
namespace {

constexpr std::int64_t kLoopNs = 10'000'000;

struct Timing {
  std::int64_t arrived_ns;
  std::int64_t ttsp_ns;
  std::int64_t asking_ns = 0;
  std::int64_t signalling_ns = 0;  // for one signal, if it is not zero
};

// A run on 2 Ps in which each request, one in 10 ms, has a stop of its own.
RunRecord run_of(int requests, const std::function<Timing(int)>& timing_of) {
  RunRecord run = made_run({});
  run.endless = true;
  run.settings["stops"] = std::int64_t{requests};
  run.settings["retry_period_ns"] = std::int64_t{100'000};
  for (int i = 0; i < requests; ++i) {
    const Timing timing = timing_of(i);
    StopRecord& stop = run.stops.emplace_back();
    stop.at_ns = i * kLoopNs;
    stop.running_ps = 1;
    stop.ttsp_ns = stop.pause_ns = timing.ttsp_ns;
    stop.asking_ns = timing.asking_ns;
    stop.signalling_ns = timing.signalling_ns;
    stop.signals.sent = timing.signalling_ns > 0 ? 1 : 0;
    stop.ps.resize(2);
    stop.ps[0].activity = Activity::kRequesting;
    stop.ps[1].activity = Activity::kRunning;
    stop.ps[1].arrived_ns = timing.arrived_ns;
    run.requests.push_back({stop.at_ns, stop.ttsp_ns, false, static_cast<std::uint32_t>(i)});
  }
  run.wall_ns = run.watched_ns = requests * kLoopNs;
  return run;
}

// The waits for the slowest of so many independent loops, at evenly spaced percentiles.
RunRecord loops(int requests, int threads = 1) {
  RunRecord run = run_of(requests, [=](int i) {
    const std::int64_t ns = std::llround(kLoopNs * std::pow((i + 0.5) / requests, 1.0 / threads));
    return Timing{ns, ns};
  });
  run.procs = threads + 1;
  return run;
}

class Predict : public CommandTest {
 protected:
  using Columns = std::map<std::string, std::string>;

  // The rows of the CSV, by their number of Ps. `text_` gets what is printed beside it.
  std::map<int, Columns> predict(const std::vector<RunRecord>& runs, const std::string& procs) {
    write_runs("runs.json", runs);
    return predict_file("runs.json", procs);
  }

  std::map<int, Columns> predict_file(const std::string& file, const std::string& procs) {
    text_ = succeed("stwlab predict " + file + " --csv out.csv --procs " + procs);
    const Strings lines = split(trim(read("out.csv")), '\n');
    const Strings names = split(lines.at(0), ',');
    std::map<int, Columns> rows;
    for (std::size_t line = 1; line < lines.size(); ++line) {
      const Strings values = split(lines[line], ',');
      EXPECT_EQ(values.size(), names.size());
      Columns columns;
      for (std::size_t i = 0; i < names.size(); ++i) columns[names[i]] = values.at(i);
      EXPECT_TRUE(rows.emplace(std::stoi(columns["procs"]), columns).second);
    }
    return rows;
  }

  std::string text_;
};

TEST_F(Predict, IndependentLoopsGiveTheKthRoot) {
  auto rows = predict({loops(8000)}, "2,3,8,64");
  for (const int procs : {2, 3, 8, 64}) {
    // What is left of the loop tells more than the wait, which nears the whole loop anyway.
    const double left_ns = kLoopNs * (1 - std::pow(0.5, 1.0 / (procs - 1)));
    EXPECT_NEAR(kLoopNs - std::stod(rows[procs]["p50_ns"]), left_ns, 0.04 * left_ns) << procs;
    EXPECT_EQ(rows[procs]["kind"], "projection");
    EXPECT_EQ(rows[procs]["p50_at_least"], "false");
  }
  const double left_ns = kLoopNs * (1 - std::pow(0.99, 1.0 / 7));
  EXPECT_NEAR(kLoopNs - std::stod(rows[8]["p99_ns"]), left_ns, 0.2 * left_ns);
  EXPECT_TRUE(mentions(text_, "not a measurement"));
  EXPECT_TRUE(mentions(text_, "independent"));
}

TEST_F(Predict, ExponentialWaitsGrowWithTheLogarithm) {
  const auto quantile = [](double fraction) { return -1e6 * std::log(1 - fraction); };
  const RunRecord run = run_of(8000, [&](int i) {
    const std::int64_t ns = std::llround(quantile((i + 0.5) / 8000));
    return Timing{ns, ns};
  });
  auto rows = predict({run}, "8,256");
  EXPECT_NEAR(std::stod(rows[256]["p50_ns"]), quantile(std::pow(0.5, 1.0 / 255)), 1e5);
  EXPECT_NEAR(std::stod(rows[8]["p99_ns"]), quantile(std::pow(0.99, 1.0 / 7)), 2e5);
}

TEST_F(Predict, ARunOnSeveralPsStandsForThatMany) {
  auto rows = predict({loops(1000, 3)}, "2,10");
  EXPECT_NEAR(std::stod(rows[10]["p50_ns"]), kLoopNs * std::pow(0.5, 1.0 / 9), 2e4);
  EXPECT_EQ(rows[2]["p50_ns"], "");
  EXPECT_TRUE(mentions(text_, "fewer than its 4 Ps"));
}

TEST_F(Predict, SignalsAndGuardsAddUpAndABroadcastDoesNot) {
  const auto p50_at_64 = [&](const std::function<Timing(int)>& timing) {
    return std::stod(predict({run_of(1000, timing)}, "64")[64]["p50_ns"]);
  };
  EXPECT_EQ(p50_at_64([](int) { return Timing{10'000, 10'000, 7000, 7000}; }), 10'000 + 62 * 7000);
  // The thread answers its guard while the stopper is still sending the signal.
  EXPECT_EQ(p50_at_64([](int) { return Timing{200, 7000, 7000, 7000}; }), 63 * 7000);
  write_runs("guards.json", {run_of(1000, [](int) { return Timing{200, 300}; })},
             {{"guard_ns", 10.0}});
  EXPECT_EQ(predict_file("guards.json", "64")[64]["p50_ns"], std::to_string(300 + 62 * 10));
  // The broadcast takes from 5 to 15 us, and its median stays its median.
  EXPECT_NEAR(p50_at_64([](int i) { return Timing{7000 + 10 * i, 7000 + 10 * i, 5000 + 10 * i}; }),
              12'000, 20);
  // Patching goes on until it has reached the loop of the last thread.
  RunRecord patched = run_of(1000, [](int i) { return Timing{10 * i, 10 * i, 10 * i}; });
  for (StopRecord& stop : patched.stops) stop.patched_sites = 1;
  EXPECT_NEAR(std::stod(predict({patched}, "64")[64]["p50_ns"]), 9890, 20);
  // One thread in ten needs a signal. The median number of those among 63 is 6.
  EXPECT_EQ(p50_at_64([](int i) {
              return i % 10 == 0 ? Timing{12'000, 12'000, 0, 7000} : Timing{200, 200};
            }),
            12'000 + 5 * 7000);
}

TEST_F(Predict, OnlyTheThreadsDelaysMultiply) {
  const auto rarely = [](Timing slow) {
    return run_of(1000, [=](int i) { return i % 20 == 0 ? slow : Timing{300, 300}; });
  };
  EXPECT_EQ(predict({rarely({kLoopNs, kLoopNs})}, "64")[64]["p50_ns"], "10000000");
  EXPECT_EQ(predict({rarely({300, kLoopNs})}, "64")[64]["p50_ns"], "300");

  RunRecord blamed = rarely({kLoopNs, kLoopNs});
  for (StopRecord& stop : blamed.stops) {
    if (stop.ttsp_ns == kLoopNs) stop.holdout.emplace().name = kStopperName;
  }
  EXPECT_EQ(predict({blamed}, "64")[64]["p50_ns"], "300");
}

TEST_F(Predict, TimeOutsAndUncountedSignalsGiveLowerBounds) {
  RunRecord run = run_of(1000, [](int) { return Timing{300, 300}; });
  for (std::size_t i = 0; i < run.stops.size(); i += 20) {
    run.stops[i].timed_out = run.requests[i].timed_out = true;
    run.stops[i].ttsp_ns = run.stops[i].pause_ns = run.requests[i].ttsp_ns = kLoopNs;
    run.stops[i].ps[1].arrived_ns.reset();
  }
  auto rows = predict({run}, "8,64");
  EXPECT_EQ(rows[8]["p50_ns"] + rows[8]["p50_at_least"], "300false");
  EXPECT_EQ(rows[64]["p50_ns"] + rows[64]["p50_at_least"], "10000000true");

  // Three stops are enough to know that a load is held up.
  rows = predict({made_run({1'000'000'000, 1'000'000'000, 1'000'000'000})}, "256");
  EXPECT_EQ(rows[256]["p99_ns"] + rows[256]["p99_at_least"], "1000000000true");

  run = run_of(1000, [](int) { return Timing{10'000, 10'000, 7000, 7000}; });
  for (StopRecord& stop : run.stops) stop.signals.sent = 2;
  rows = predict({run}, "8,64");
  EXPECT_EQ(rows[8]["p50_at_least"] + rows[64]["p50_at_least"], "falsetrue");

  for (StopRecord& stop : run.stops) stop.asking_ns = stop.signalling_ns = 0;
  EXPECT_EQ(predict({run}, "8")[8]["p50_at_least"], "true");
  EXPECT_TRUE(mentions(text_, "what its signals cost"));
}

TEST_F(Predict, DeclinesATailThatRestsOnFewStops) {
  // The median at 64 Ps is the top 1.094%, which holds ten of 914 requests.
  EXPECT_EQ(predict({loops(900)}, "64")[64]["p50_ns"], "");
  auto rows = predict({loops(930)}, "64");
  EXPECT_NE(rows[64]["p50_ns"], "");
  EXPECT_EQ(rows[64]["p99_ns"], "");
  EXPECT_TRUE(mentions(text_, "declined"));
  EXPECT_TRUE(mentions(text_, "--stops 95000 --watch 95s"));

  // The same file twice holds no more than it does once.
  write_runs("few.json", {loops(900)});
  EXPECT_EQ(predict_file("few.json few.json", "64")[64]["p50_ns"], "");

  // The longest hundred requests all waited for one stop.
  RunRecord shared = loops(2000);
  for (std::size_t i = 1900; i < 2000; ++i) shared.requests[i].stop = 1999;
  rows = predict({shared}, "8,64");
  EXPECT_NE(rows[8]["p50_ns"], "");
  EXPECT_EQ(rows[64]["p50_ns"], "");
}

TEST_F(Predict, ShowsRealRunsBesideTheProjection) {
  RunRecord real = run_of(200, [](int) { return Timing{4242, 4242}; });
  real.procs = 8;
  real.context = {{"cpu", std::string("A larger one")}};
  RunRecord other_load = real;
  other_load.procs = 16;
  other_load.workload = "=other";
  other_load.oversubscribed = true;
  write_runs("runs.json", {loops(1000), real});
  auto rows = predict_file("runs.json", "8,16");
  EXPECT_EQ(rows[8]["measured_p50_ns"], "4242");
  EXPECT_EQ(rows[8]["from_procs"], "2");
  EXPECT_EQ(rows[16]["measured_p50_ns"], "");
  EXPECT_TRUE(mentions(text_, "4.2us"));

  rows = predict({other_load}, "64");
  EXPECT_EQ(rows[64]["p50_ns"], "");
  EXPECT_EQ(rows[64]["workload"].find('='), rows[64]["workload"].find('\'') + 1);
  EXPECT_TRUE(mentions(text_, "waited for CPUs"));
}

TEST_F(Predict, RefusesBadInput) {
  write_runs("runs.json", {loops(10)});
  refuse("stwlab predict runs.json --procs 1", {"--procs", "the least is 2"});
  refuse("stwlab predict runs.json --procs 8,2000", {"--procs", "1024"});
  refuse("stwlab predict runs.json --procs many", {"--procs"});
  refuse("stwlab predict runs.json --csv runs.json", {"an input too"});
  write_runs("none.json", {made_run({})});
  refuse("stwlab predict none.json", {"no forced stops"});
  EXPECT_TRUE(succeed("stwlab predict runs.json --csv -").starts_with("kind,"));
  EXPECT_TRUE(mentions(shell("stwlab predict \"$DATA/format-1.json\"").out, "projected p50"));
}

TEST_F(Predict, TheCommandThatItAsksForRepeatsTheCell) {
  if (usable_cpus() < 2) GTEST_SKIP() << "nothing is projected from an oversubscribed run";
  succeed(
      "stwlab run calls --preempt signal --procs 2 --stops 12 --watch 50ms --deadline 1m "
      "--json few.json");
  EXPECT_EQ(predict_file("few.json", "3")[3]["p50_ns"], "");
  const std::size_t begin = text_.find("stwlab run calls");
  ASSERT_NE(begin, std::string::npos) << text_;
  const std::string command = text_.substr(begin, text_.find('\n', begin) - begin);
  EXPECT_TRUE(mentions(command, "--preempt signal --procs 2 --deadline 60s --stops 52")) << command;

  succeed(command + " --json more.json");
  const RunRecord more = read_runs("more.json").at(0);
  EXPECT_EQ(more.requests.size(), 52U);
  for (const StopRecord& stop : more.stops) {
    EXPECT_EQ(stop.signalling_ns > 0, stop.signals.sent > 0);
    EXPECT_LE(std::max(stop.asking_ns, stop.signalling_ns), stop.ttsp_ns);
  }
}

}  // namespace
}  // namespace stw::lab
