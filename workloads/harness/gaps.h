// How long the requester waits before each forced stop.
//
// A stop ends at a safepoint, so a wait that is counted from there starts at the same point of
// every stretch between two safepoints. Drawn uniformly, it favours the start of a stretch unless
// its bound is an exact multiple of one, and the median then reads up to a fifth high.
//
// So a fitted gap first makes up what the last stop's wait fell short of the longest stretch. That
// puts each request a random time after the last request, wherever the workload was then, and such
// a random walk covers a stretch of any length evenly.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <random>

namespace stw::harness {

class Gaps {
 public:
  using Duration = std::chrono::nanoseconds;

  static Gaps up_to(Duration bound, std::uint64_t seed) { return {bound, {}, seed}; }
  static Gaps fitted_to(Duration longest_stretch, std::uint64_t seed) {
    return {std::max(2 * longest_stretch, kLeastBound), longest_stretch, seed};
  }

  Duration bound() const { return bound_; }

  // `last_wait` is the time-to-safepoint of the last request that came after one of these gaps.
  Duration next(Duration last_wait) {
    std::uniform_int_distribution<Duration::rep> draw(0, (bound_ - stretch_).count());
    return std::max(stretch_ - last_wait, Duration{}) + Duration(draw(random_));
  }

 private:
  static constexpr Duration kLeastBound = std::chrono::milliseconds(1);

  Gaps(Duration bound, Duration stretch, std::uint64_t seed)
      : bound_(bound), stretch_(stretch), random_(seed) {}

  Duration bound_;
  Duration stretch_;
  std::mt19937_64 random_;
};

}  // namespace stw::harness
