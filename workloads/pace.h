// Clocks for the built-in workloads.
#pragma once

#include <algorithm>
#include <chrono>

namespace workloads {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

inline double nanoseconds(Clock::duration duration) {
  return std::chrono::duration<double, std::nano>(duration).count();
}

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
