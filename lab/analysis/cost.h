// What each policy costs: its timed runs against those of a build without checks.
// docs/cost.md gives the method.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

// How a Cost's problem ends, where counting progress would have cured it.
inline constexpr const char* kCountsNothing = " nor counts its progress";

struct Cost {
  // The cell that has this policy's time-to-safepoint on this load. It is null only if the results
  // hold timed runs alone, as one shard's may.
  const Cell* cell = nullptr;
  // Among Dataset::timed_cells(). Either may be null, but not both.
  const Cell* timed = nullptr;
  const Cell* baseline = nullptr;

  // The policy's time over the baseline's for the same work, so that 1.03 is 3% slower: the median
  // over placements, with its interval. Under kRunsForInterval placements that is their range.
  std::optional<Interval> slowdown = {};
  std::size_t placements = 0;
  std::string problem =
      {};  // why there is no slowdown, as a clause. If the policy is at fault, it begins "it".

  // The share of the policy's timed runs in which the heap's stops waited for a safepoint.
  double waiting_share = 0;
  // Whether enough of the slowdown may be such waits, and not checks, for a reader to be told.
  bool includes_waiting() const { return waiting_share > 0.02; }

  // The cell to take a label and a policy's name from.
  const Cell& named() const { return cell != nullptr ? *cell : *timed; }
};

// One for each cell that --cost was given for, in the order of the cells. Empty without --cost.
std::vector<Cost> costs(const Dataset& dataset);

// The wall time of a timed run for each step that it counted, or else for its whole load. Absent if
// it did not finish and counted nothing, was held up, or had a fault.
std::optional<double> time_for_work(const RunRecord& run);

// Equal for the timed runs, under every policy, that share a baseline.
Identity load_of(Identity identity);

}  // namespace stw::lab
