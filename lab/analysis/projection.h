// The time-to-safepoint that more Ps would see, projected from the waits of a few. docs/predict.md
// states the model.
#pragma once

#include "lab/analysis/waits.h"

namespace stw::lab {

// The distinct stops that must lie beyond a percentile for it to be projected.
inline constexpr std::size_t kStopsInTail = 10;

// What it costs the stopper to ask one more thread.
struct AskingCosts {
  double guard_ns = 0;
  std::optional<double> signal_ns = {};  // absent if no signal was timed
  double retry_period_ns = 0;
};

// How far into the tail of one cell's waits the sample can be trusted.
struct Support {
  double least_share = 0;  // of the requests: the thinnest tail that holds kStopsInTail stops
  double spread_ns = 0;    // between the longest and the shortest wait in that tail
  std::size_t distinct_stops = 0;
};

Support support_of(const Waits& waits);

// The share of the measured waits that lie beyond the given percentile of the slowest of so many
// Ps.
double tail_share(const Waits& waits, int procs, double fraction);

class Projection {
 public:
  // `procs` counts the requester's P, and is more than `waits.threads`.
  Projection(const Waits& waits, const AskingCosts& costs, int procs);

  // Absent if the sample cannot support it.
  std::optional<Estimate> percentile(double fraction) const;

 private:
  const Waits& waits_;
  int procs_;
  Support support_;
  Distribution stops_;    // simulated
  bool is_held_up_;       // most requests timed out, which more Ps cannot improve on
  bool leaves_cost_out_;  // every figure is then a lower bound
};

}  // namespace stw::lab
