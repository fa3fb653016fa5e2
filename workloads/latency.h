#pragma once

#include <stwlab/stwlab.h>

#include <algorithm>
#include <span>
#include <string>

#include "pace.h"

namespace workloads {

// Records NAME_p50_ns, NAME_p99_ns, NAME_p999_ns (nearest rank) and worst_delay_ns.
inline void report_latencies(stw::Workload& w, const std::string& name,
                             std::span<Clock::duration> samples) {
  if (samples.empty()) return;
  std::sort(samples.begin(), samples.end());
  const auto permille = [&](std::size_t rank) {
    return nanoseconds(samples[(rank * samples.size() + 999) / 1000 - 1]);
  };
  w.metric(name + "_p50_ns", permille(500));
  w.metric(name + "_p99_ns", permille(990));
  w.metric(name + "_p999_ns", permille(999));
  w.metric("worst_delay_ns", permille(1000));
}

}  // namespace workloads
