#include "workloads/harness/gaps.h"

#include <gtest/gtest.h>

#include <array>

namespace stw::harness {
namespace {

using namespace std::chrono_literals;
using Duration = Gaps::Duration;

// The share of the requests that fall in each tenth of a stretch, where each stop ends one.
std::array<double, 10> shares(Gaps gaps, Duration stretch) {
  constexpr int kRequests = 100'000;
  std::array<double, 10> tenths{};
  Duration wait = stretch;
  for (int i = 0; i < kRequests; ++i) {
    const Duration gap = gaps.next(wait);
    EXPECT_LE(gap, gaps.bound());
    tenths.at(gap % stretch * 10 / stretch) += 1.0 / kRequests;
    wait = stretch - gap % stretch;
  }
  return tenths;
}

TEST(Gaps, FittedOnesCoverAStretchEvenlyHoweverFarItWasOverestimated) {
  for (const Duration stretch : {300us, 700us, 7000us}) {
    for (const int percent : {100, 105, 120, 170, 330}) {
      for (const double share : shares(Gaps::fitted_to(stretch * percent / 100, 1), stretch)) {
        EXPECT_NEAR(share, 0.1, 0.005) << stretch.count() << " ns, " << percent << "%";
      }
    }
  }
}

TEST(Gaps, AGivenBoundIsDrawnUniformlyWhateverTheLastWait) {
  const std::array tenths = shares(Gaps::up_to(24ms, 1), 10ms);
  EXPECT_NEAR(tenths.front(), 3.0 / 24, 0.005);
  EXPECT_NEAR(tenths.back(), 2.0 / 24, 0.005);
}

}  // namespace
}  // namespace stw::harness
