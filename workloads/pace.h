// Clocks for the built-in workloads.
#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

namespace workloads {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

inline double nanoseconds(Clock::duration duration) {
  return std::chrono::duration<double, std::nano>(duration).count();
}

// Finds the longest delay that a thread suffers. Each lap begins where the last one ended, so no
// pause can fall between two of them.
class Laps {
 public:
  void start() { *this = {}; }

  Clock::duration lap() {
    const auto now = Clock::now();
    const auto took = now - std::exchange(last_, now);
    longest_ = std::max(longest_, took);
    return took;
  }

  Clock::duration longest() const { return longest_; }

 private:
  Clock::time_point last_ = Clock::now();
  Clock::duration longest_{};
};

// The `rounds` for which `work(rounds)` takes `target`, where a round takes about a microsecond.
// The best of several tries is the one that the OS disturbed least.
template <class Work>
long rounds_for(Milliseconds target, Work work) {
  constexpr long kProbeRounds = 500;
  auto best = Clock::duration::max();
  for (int attempt = 0; attempt < 20; ++attempt) {
    const auto start = Clock::now();
    work(kProbeRounds);
    best = std::min(best, Clock::now() - start);
  }
  return std::max(1L, static_cast<long>(kProbeRounds * (target / best)));
}

}  // namespace workloads
