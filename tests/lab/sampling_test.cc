// The schedule of requests and the statistics together, on simulated loads whose truth is known.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "harness/request_schedule.h"
#include "lab/analysis/series.h"

namespace stw::lab {
namespace {

using namespace std::chrono_literals;
using rt::Duration;
using rt::Time;

constexpr Duration kPromptWait = 1us;

// A thread repeats its phases for ever. In one that is not call-free, it stops at once.
struct LoadPhase {
  Duration length;
  bool is_call_free;
};
using Phases = std::vector<LoadPhase>;

class SimulatedThread {
 public:
  // Each phase lasts up to `jitter` times its length more or less.
  SimulatedThread(Phases phases, double jitter, std::uint64_t seed)
      : phases_(std::move(phases)), factor_(1 - jitter, 1 + jitter), random_(seed) {
    begin_phase();
  }

  Duration wait() const { return phases_[phase_].is_call_free ? left_ + kPromptWait : kPromptWait; }

  void run_for(Duration time) {
    for (; time >= left_; begin_phase()) {
      time -= left_;
      phase_ = (phase_ + 1) % phases_.size();
    }
    left_ -= time;
  }

 private:
  void begin_phase() {
    left_ = std::chrono::duration_cast<Duration>(phases_[phase_].length * factor_(random_));
  }

  Phases phases_;
  std::uniform_real_distribution<double> factor_;
  std::mt19937_64 random_;
  std::size_t phase_ = 0;
  Duration left_{};
};

struct Load {
  std::vector<Phases> threads;
  double jitter = 0;
  Duration end = Duration::max();
  Duration pause = 30us;
  Duration heap_period = Duration::max();  // of the program's time between stops of its own

  std::vector<SimulatedThread> start(std::uint64_t seed) const {
    std::vector<SimulatedThread> started;
    started.reserve(threads.size());
    for (const Phases& phases : threads) started.emplace_back(phases, jitter, seed++ * 977);
    return started;
  }
};

// The waits that a request would meet, at evenly spread moments of a long run with no stop in it.
Distribution truth_of(const Load& load) {
  constexpr int kMoments = 100'000;
  std::vector<SimulatedThread> threads = load.start(1'000'000);
  Distribution waits;
  for (int moment = 0; moment < kMoments; ++moment) {
    Duration longest{};
    for (SimulatedThread& thread : threads) {
      thread.run_for(Duration(16'180'339));
      longest = std::max(longest, thread.wait());
    }
    waits.add(longest.count());
  }
  return waits;
}

Config default_config(std::uint64_t seed) {
  Config config;
  config.stops = 200;
  config.duration = 30s;
  config.seed = seed;
  return config;
}

RunRecord simulate(const Load& load, const Config& config) {
  std::vector<SimulatedThread> threads = load.start(config.seed * 10);
  const Time origin(1s);
  const Time end = rt::later(origin, std::min(load.end, config.duration));
  harness::RequestSchedule schedule(config, origin);
  RunRecord run;
  Time time = origin;
  Time heap_due = rt::later(time, load.heap_period);
  while (!schedule.is_complete() && std::min(schedule.due(), heap_due) < end) {
    const bool is_forced = schedule.due() <= heap_due;
    const Time requested = std::max(std::min(schedule.due(), heap_due), time);
    harness::SeenStop seen{run.stops.size(), requested, requested, {}, false, is_forced, 0};
    for (SimulatedThread& thread : threads) {
      thread.run_for(requested - time);
      seen.stopped = std::max(seen.stopped, requested + thread.wait());
      seen.late_threads += thread.wait() > 100us ? 1 : 0;
      thread.run_for(thread.wait());  // and then it stands still for the others
    }
    time = seen.restarting = seen.stopped + load.pause;
    schedule.serve(seen);
    if (is_forced) schedule.resume_at(time);
    if (!is_forced) heap_due = time + load.heap_period;

    StopRecord& stop = run.stops.emplace_back();
    stop.reason = is_forced ? StopReason::kForced : StopReason::kHeap;
    stop.ttsp_ns = (seen.stopped - requested).count();
    stop.pause_ns = (time - requested).count();
  }
  run.requests = schedule.sample(origin, end);
  run.watched_ns = schedule.watched(end).count();
  run.few_long_stretches = schedule.has_few_long_stretches();
  run.several_late_threads = schedule.has_several_late_threads();
  return run;
}

Series measure(const Load& load, std::uint64_t first_seed, int runs, Duration gap = {}) {
  Series pooled;
  for (int i = 0; i < runs; ++i) {
    Config config = default_config(first_seed + i);
    config.gap = gap;
    const RunRecord run = simulate(load, config);
    SeriesBuilder builder;
    for (const StopRecord& stop : run.stops) builder.add(stop);
    pooled.merge(std::move(builder).finish(run)[StopKind::kForced]);
  }
  return pooled;
}

// Sleeping is polite too, so a phase of calls stands for both.
Load family_member(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](double least_ms, double most_ms) {
    const double ms =
        least_ms * std::pow(most_ms / least_ms, std::generate_canonical<double, 53>(random));
    return Duration(std::llround(ms * 1e6));
  };
  Load load{.threads = {{}}, .jitter = seed % 2 == 0 ? 0 : 0.5};
  Phases& first = load.threads[0];
  switch (seed / 2 % 5) {
    case 0:  // two phases
      first = {{between(1, 20), false}, {between(20, 200), true}};
      break;
    case 1:  // many phases
      for (int i = 0; i < 4; ++i)
        first.insert(first.end(), {{between(0.5, 10), false}, {between(2, 60), true}});
      break;
    case 2:  // a rare long stretch among short ones
      first.assign(100, {between(1, 8), true});
      first.push_back({between(50, 200), true});
      break;
    case 3:  // one holdout among polite threads, beside stops that the heap asks for
      first = {{between(1, 5), false}, {between(10, 80), true}};
      load.threads.resize(4, {{1s, false}});
      load.heap_period = between(5, 100);
      break;
    default:  // several holdouts
      load.threads.assign(2 + seed % 3 * 2, {{between(2, 20), true}});
      load.jitter = 0.5;
  }
  return load;
}

TEST(SampledFamily, TheIntervalHoldsTheTrueMedianAsOftenAsItClaims) {
  constexpr int kLoads = 200;
  int held = 0;
  double squared_error = 0;
  for (int seed = 0; seed < kLoads; ++seed) {
    const Load load = family_member(seed);
    const double truth = truth_of(load).percentile(0.5).value;
    const Interval interval = measure(load, 100 * seed, 6).ttsp.interval();
    held += interval.low.value <= truth && truth <= interval.high.value ? 1 : 0;
    squared_error += std::pow(interval.median.value / truth - 1, 2);
  }
  RecordProperty("held", held);
  EXPECT_GE(held, kLoads * 93 / 100);
  // An interval that held by being wide would be of no use.
  EXPECT_LT(std::sqrt(squared_error / kLoads), 0.06);
}

const Load kTwoPhases{.threads = {{{10ms, false}, {30ms, true}}}};

TEST(Sampled, PlainPercentilesAreRightWithAnyGap) {
  for (const Duration gap : {0ms, 4ms, 40ms, 100ms}) {
    const Series series = measure(kTwoPhases, 1, 20, gap);
    EXPECT_EQ(series.size(), 20 * 200);
    EXPECT_NEAR(series.ttsp.all.percentile(0.5).value, 10e6, 0.5e6) << gap.count();
    EXPECT_NEAR(series.ttsp.all.percentile(0.9).value, 26e6, 0.5e6) << gap.count();
    EXPECT_NEAR(series.pause.all.percentile(0.5).value, 10.03e6, 0.5e6) << gap.count();
  }
}

TEST(Sampled, AnEndlessLoadIsWatchedForTwoSecondsWhateverItsWaits) {
  for (const Load& load : {kTwoPhases, Load{.threads = {{{1s, false}}}}}) {
    const RunRecord run = simulate(load, default_config(1));
    EXPECT_EQ(run.requests.size(), 200);
    EXPECT_NEAR(static_cast<double>(run.watched_ns), 2.001e9, 0.001e9);
    EXPECT_FALSE(run.few_long_stretches);
  }
}

TEST(Sampled, AHoldoutThatComesOnceASecondIsAlwaysSeen) {
  const Load load{.threads = {{{980ms, false}, {20ms, true}}}};
  for (int seed = 0; seed < 100; ++seed) {
    EXPECT_GE(measure(load, seed, 1).ttsp.all.percentile(1).value, 100e3) << seed;
  }
}

TEST(Sampled, AProgramIsCoveredEvenlyToItsEnd) {
  for (const Duration length : {20ms, 333ms, 1900ms, 25'000ms}) {
    Config config = default_config(3);
    if (length > 2s) config.watch = kToTheEnd;
    const RunRecord run =
        simulate({.threads = {{{1s, false}}}, .end = length, .pause = 1us}, config);
    ASSERT_EQ(run.requests.size(), 200) << length.count();
    for (std::size_t i = 0; i < run.requests.size(); ++i) {
      const double position =
          static_cast<double>(run.requests[i].at_ns) / static_cast<double>(length.count());
      EXPECT_NEAR(position, static_cast<double>(i) / 200, 0.03) << length.count();
    }
  }
}

TEST(Sampled, FewLongStretchesLengthenTheWatchOrAreOwnedUpTo) {
  const Load load{.threads = {{{400ms, false}, {100ms, true}}}};
  Config config = default_config(1);
  const RunRecord patient = simulate(load, config);
  EXPECT_GT(patient.watched_ns, 5'000'000'000);
  EXPECT_FALSE(patient.few_long_stretches);
  config.duration = 3s;
  EXPECT_TRUE(simulate(load, config).few_long_stretches);
}

TEST(Sampled, SeveralLateThreadsAreSpacedOutAndLabelled) {
  const Load load{.threads = std::vector<Phases>(7, {{20ms, true}}), .jitter = 0.5};
  const double truth = truth_of(load).percentile(0.5).value;
  EXPECT_TRUE(simulate(load, default_config(1)).several_late_threads);
  EXPECT_NEAR(measure(load, 1, 10).ttsp.all.percentile(0.5).value, truth, 0.04 * truth);
  // The control: close together, the stops do pull the threads into step.
  EXPECT_LT(measure(load, 1, 10, 20ms).ttsp.all.percentile(0.5).value, 0.8 * truth);
}

TEST(Sampled, LongCollectionsAreNotSpentOnRequestsThatWouldBeThinnedOut) {
  Config config = default_config(1);
  EXPECT_LT(simulate({.threads = {{{1s, false}}}, .pause = 50ms}, config).stops.size(), 250);
  config.endless = true;
  EXPECT_EQ(simulate({.threads = {{{1s, false}}}}, config).stops.size(), 200);
}

}  // namespace
}  // namespace stw::lab
