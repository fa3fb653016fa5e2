#include "lab/analysis/statistics.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "lab/analysis/utilisation.h"

namespace stw::lab {
namespace {

std::vector<Estimate> samples(std::initializer_list<double> values) {
  std::vector<Estimate> all;
  for (const double value : values) all.push_back({value});
  return all;
}

std::vector<Estimate> counting(int from, int count) {
  std::vector<Estimate> all(count);
  for (Estimate& sample : all) sample.value = from++;
  return all;
}

TEST(Percentile, IsTheSampleOfNearestRank) {
  Distribution five;
  for (const int value : {50, 15, 40, 20, 35}) five.add(value);
  EXPECT_EQ(five.percentile(0).value, 15);
  EXPECT_EQ(five.percentile(0.3).value, 20);
  EXPECT_EQ(five.percentile(0.4).value, 20);
  EXPECT_EQ(five.percentile(0.5).value, 35);
  EXPECT_EQ(five.percentile(1).value, 50);

  Distribution hundred;
  for (int value = 1; value <= 100; ++value) hundred.add(value);
  for (int percent = 1; percent <= 100; ++percent) {
    EXPECT_EQ(hundred.percentile(percent / 100.0).value, percent);
  }
}

TEST(Percentile, IsABoundFromTheLowestTimeOutUpwards) {
  Distribution pauses;
  pauses.add(10);
  pauses.add(20);
  pauses.add(100, true);
  pauses.add(500);
  EXPECT_FALSE(pauses.percentile(0.5).at_least);
  EXPECT_TRUE(pauses.percentile(0.75).at_least);
  EXPECT_TRUE(pauses.percentile(1).at_least);
}

// The ranks and their confidence are those of any table of the sign test.
TEST(MedianInterval, MatchesTheBinomialTable) {
  struct Case {
    int count, low, high;
    double confidence;
  };
  for (const Case& known : {Case{1, 1, 1, 0},
                            {5, 1, 5, 0.9375},
                            {6, 1, 6, 0.96875},
                            {10, 2, 9, 0.97852},
                            {20, 6, 15, 0.95861},
                            {100, 40, 61, 0.96480}}) {
    const Interval interval = median_interval(counting(1, known.count));
    EXPECT_EQ(interval.low.value, known.low);
    EXPECT_EQ(interval.high.value, known.high);
    EXPECT_EQ(interval.median.value, (known.count + 1) / 2.0);
    EXPECT_NEAR(interval.confidence, known.confidence, 1e-5);
  }
}

TEST(MannWhitney, GivesTheKnownExactValues) {
  EXPECT_NEAR(mann_whitney(counting(1, 3), counting(11, 3)), 2.0 / 20, 1e-12);
  EXPECT_NEAR(mann_whitney(counting(11, 4), counting(1, 4)), 2.0 / 70, 1e-12);
  EXPECT_NEAR(mann_whitney(counting(1, 10), counting(11, 10)), 2.0 / 184756, 1e-12);
  // U = 3 for sizes 5 and 4, which 7 of the 126 orders reach or beat.
  EXPECT_NEAR(mann_whitney(samples({19, 22, 16, 29, 24}), samples({20, 11, 17, 12})), 14.0 / 126,
              1e-12);
  EXPECT_EQ(mann_whitney(samples({7, 7, 7, 7}), samples({7, 7, 7, 7})), 1);
}

TEST(MannWhitney, AgreesWithCountingEverySplitWhenThereAreTies) {
  const std::vector<Estimate> all = samples({1, 2, 2, 3, 5, 2, 5, 5, 6, 6, 3});
  const auto u_of = [&](unsigned first) {
    double u = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (std::size_t j = 0; j < all.size(); ++j) {
        if (!(first >> i & 1) || (first >> j & 1)) continue;
        u += all[i].value > all[j].value ? 1 : all[i].value == all[j].value ? 0.5 : 0;
      }
    }
    return u;
  };
  double as_low = 0;
  for (unsigned first = 0; first < 1U << all.size(); ++first) {
    as_low += std::popcount(first) == 5 && u_of(first) <= u_of(0b11111) ? 1 : 0;
  }
  EXPECT_NEAR(mann_whitney({all.begin(), all.begin() + 5}, {all.begin() + 5, all.end()}),
              2 * as_low / 462, 1e-12);
}

// U = 200 against a mean of 450, and with 20 ties of two the variance is 4572.46: z = 3.6897.
TEST(MannWhitney, UsesTheNormalApproximationForManyRuns) {
  EXPECT_NEAR(mann_whitney(counting(1, 30), counting(11, 30)), 2.245e-4, 1e-6);
  EXPECT_EQ(mann_whitney(std::vector<Estimate>(30), std::vector<Estimate>(30)), 1);
}

TEST(Utilisation, CountsAPauseForEveryPAndAStallForOne) {
  EXPECT_EQ(minimum_utilisation({{100, 10, 2}, {130, 10, 2}}, 2, 1000, {10, 20, 40, 1000, 2000}),
            (std::vector{0.0, 0.5, 0.5, 0.98}));
  EXPECT_EQ(minimum_utilisation({{100, 10, 1}}, 4, 1000, {10}), std::vector{0.75});
  EXPECT_EQ(minimum_utilisation({}, 2, 1000, {10}), std::vector{1.0});
}

TEST(Utilisation, AgreesWithTryingEveryWindow) {
  constexpr int kWall = 400;
  constexpr int kProcs = 3;
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    std::vector<Outage> outages(12);
    std::vector<int> taken(kWall);
    for (Outage& outage : outages) {
      outage = {below(kWall + 20) - 10, below(25), below(2) == 0 ? kProcs : 1};
      for (int t = 0; t < kWall; ++t) {
        if (t < outage.at_ns || t >= outage.at_ns + outage.duration_ns) continue;
        taken[t] = std::min(kProcs, taken[t] + outage.ps);
      }
    }
    for (const int window : {1, 7, 50, 399, 400}) {
      int most = 0;
      for (auto start = taken.begin(); taken.end() - start >= window; ++start) {
        most = std::max(most, std::accumulate(start, start + window, 0));
      }
      EXPECT_NEAR(minimum_utilisation(outages, kProcs, kWall, {window}).at(0),
                  1 - most / (1.0 * kProcs * window), 1e-9);
    }
  }
}

}  // namespace
}  // namespace stw::lab
