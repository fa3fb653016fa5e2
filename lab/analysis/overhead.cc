#include "lab/analysis/overhead.h"

#include <algorithm>

namespace stw::lab {
namespace {

// What is left of each run's cost without the part that was plainly the collector's. Only the time
// for which the whole world stood still leaves the wall time: during the rest of a pause some
// threads work, and taking that out could put the baseline too low, and the bound too high.
std::optional<Interval> distilled_cost(const Cell& cell, Resource resource) {
  std::vector<Estimate> runs;
  for (std::size_t index = 0; index < cell.runs.size(); ++index) {
    const RunRecord& run = cell.runs[index];
    if (is_fault(run.outcome)) continue;
    const double collecting = resource == Resource::kWall
                                  ? cell.stopped_ns[index]
                                  : use_of(run, Resource::kCollectorCpu).value_or(0);
    runs.push_back({*use_of(run, resource) - collecting});
  }
  const Interval cost = median_interval(runs);
  return cost.low.value > 0 ? std::optional(cost) : std::nullopt;
}

Identity without_collector(Identity identity) {
  for (const Dimension& dimension : {kCollector, kHeapGrowth, kHeapLimit})
    identity.erase(dimension);
  return identity;
}

}  // namespace

std::optional<Interval> use_by_whole_load(const Cell& cell, Resource resource) {
  const std::vector<Estimate> runs = cell.use(resource);
  if (runs.empty() || runs.size() < cell.sound_runs()) return std::nullopt;
  return median_interval(runs);
}

std::map<const Cell*, Interval> lower_bound_overheads(const Dataset& dataset, Resource resource) {
  std::map<Identity, Interval> baselines;
  for (const Cell* cell : dataset.cells()) {
    if (!use_by_whole_load(*cell, resource)) continue;
    const std::optional<Interval> cost = distilled_cost(*cell, resource);
    if (!cost) continue;
    Interval& least = baselines.try_emplace(without_collector(cell->identity), *cost).first->second;
    if (cost->median.value < least.median.value) least = *cost;
  }

  std::map<const Cell*, Interval> overheads;
  for (const Cell* cell : dataset.cells()) {
    const std::optional<Interval> total = use_by_whole_load(*cell, resource);
    const auto found = baselines.find(without_collector(cell->identity));
    if (!total || found == baselines.end()) continue;
    const Interval& baseline = found->second;
    overheads[cell] = {{total->low.value / baseline.high.value},
                       {total->median.value / baseline.median.value},
                       {total->high.value / baseline.low.value},
                       std::min(total->confidence, baseline.confidence)};
  }
  return overheads;
}

}  // namespace stw::lab
