// Two sets of results, cell by cell.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

inline constexpr double kSignificance = 0.05;
// With three runs a side, no outcome at all has p below 0.05.
inline constexpr std::size_t kRunsForGate = 4;

struct Change {
  std::string measure;
  Interval before;
  Interval after;
  std::size_t runs_before = 0;
  std::size_t runs_after = 0;
  double p = 1;
  bool few_samples = false;  // a run had too few stops for this percentile

  // Two lower bounds say nothing of each other.
  bool comparable() const { return !before.median.at_least || !after.median.at_least; }
  bool significant() const { return comparable() && p < kSignificance; }
  bool enough_runs() const { return std::min(runs_before, runs_after) >= kRunsForGate; }
  // 0.25 for a rise by a quarter.
  double rise() const { return after.median.value / std::max(before.median.value, 1.0) - 1; }
};

struct RowComparison {
  std::string label;
  std::size_t runs = 0;  // without a fault, on the side that has fewer
  std::size_t timed_out_before = 0;
  std::size_t timed_out_after = 0;
  std::vector<Change> changes;  // none if either side has no such stops

  bool new_time_out() const { return timed_out_before == 0 && timed_out_after > 0; }
};

struct Comparison {
  std::vector<RowComparison> rows;
  Strings notes;  // cells on one side only, and differences between the sides
};

// Cells match by workload, parameters, policy, collector and Ps, and by whatever else is needed to
// tell apart the cells of one side. Source, settings and machine may be what is being compared.
Comparison compare(const Dataset& before, const Dataset& after);

}  // namespace stw::lab
