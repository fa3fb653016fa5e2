#include "lab/analysis/cost.h"

#include <algorithm>

#include "lab/support/units.h"

namespace stw::lab {
namespace {

// A baseline that spends more of its time than this in waiting for safepoints would flatter every
// policy.
constexpr double kMostBaselineWaiting = 0.05;

// Leaves out the settings in which a timed run differs from the other runs of its cell.
Identity without_timing(Identity identity) {
  for (const char* key : {"stops", "gap_ns", "watch_ns", "duration_ns", "cost_time_ns"}) {
    identity.erase({Aspect::kSetting, key});
  }
  return identity;
}

double waiting_share(const Cell& cell) {
  double waited_ns = 0;
  for (const StopKind kind : kStopKinds) waited_ns += cell.series[kind].totals.ttsp_ns;
  return cell.wall_ns > 0 ? waited_ns / cell.wall_ns : 0;
}

// Leaving out the runs that gave no time would keep only the lucky ones, so one such run is enough.
std::string why_untimed(const Cell& cell) {
  if (cell.sound_runs() == 0) return "had a fault in every run";
  for (const RunRecord& run : cell.runs) {
    if (is_fault(run.outcome) || time_for_work(run)) continue;
    const std::string time = format_duration(static_cast<double>(run.wall_ns));
    if (run.outcome == Outcome::kHeldUp) return "was held up";
    if (run.ended_by == EndedBy::kHeapLimit) return "reached the heap limit";
    if (run.wall_ns == 0) return "finished during set-up";
    if (run.progress) return "counted no step in " + time;
    if (run.endless) return std::string("neither finishes") + kCountsNothing;
    return "neither finished within " + time + kCountsNothing;
  }
  return "";
}

std::string problem_of(const Cost& cost) {
  if (cost.baseline == nullptr) return "the unchecked build has no run";
  if (const std::string why = why_untimed(*cost.baseline); !why.empty()) {
    return "the unchecked build " + why;
  }
  if (const double share = waiting_share(*cost.baseline); share > kMostBaselineWaiting) {
    return fmt::format("the unchecked build waited for safepoints for {} of its time",
                       format_percent(share));
  }
  if (cost.timed == nullptr) return "it has no timed run";
  const std::string why = why_untimed(*cost.timed);
  return why.empty() ? "" : "it " + why;
}

// Repeats of one placement share its luck, and so count as one sample.
std::map<std::uint64_t, double> time_by_placement(const Cell& cell) {
  std::map<std::uint64_t, std::vector<Estimate>> repeats;
  for (const RunRecord& run : cell.runs) {
    if (const auto time = time_for_work(run)) repeats[run.placement.value_or(0)].push_back({*time});
  }
  std::map<std::uint64_t, double> times;
  for (const auto& [placement, runs] : repeats) {
    times[placement] = median_interval(runs).median.value;
  }
  return times;
}

// The share of a run's work that its last, uncounted step can be.
double coarsest_step(const Cell& cell) {
  double share = 0;
  for (const RunRecord& run : cell.runs) {
    if (!time_for_work(run) || !run.progress || has_finished(run)) continue;
    share = std::max(share, 1 / static_cast<double>(*run.progress));
  }
  return share;
}

Cost judged(Cost cost) {
  cost.problem = problem_of(cost);
  if (!cost.problem.empty()) return cost;
  const std::map<std::uint64_t, double> baseline = time_by_placement(*cost.baseline);
  std::vector<Estimate> ratios;
  for (const auto& [placement, time] : time_by_placement(*cost.timed)) {
    if (baseline.contains(placement)) ratios.push_back({time / baseline.at(placement)});
  }
  cost.placements = ratios.size();
  if (ratios.empty()) {
    cost.problem = "it shares no placement with the unchecked build";
    return cost;
  }
  Interval slowdown = median_interval(ratios);
  // Every run is cut off at about the same point of a step, so their spread hides this error.
  slowdown.low.value /= 1 + coarsest_step(*cost.timed);
  slowdown.high.value *= 1 + coarsest_step(*cost.baseline);
  // Without its waits for safepoints, the baseline could have been that much faster.
  slowdown.high.value /= 1 - waiting_share(*cost.baseline);
  cost.slowdown = slowdown;
  cost.waiting_share = waiting_share(*cost.timed);
  return cost;
}

}  // namespace

std::optional<double> time_for_work(const RunRecord& run) {
  const bool is_counted = run.progress.has_value();
  if (run.outcome != Outcome::kOk || run.wall_ns == 0 || run.progress == 0U) return std::nullopt;
  if (!has_finished(run) && !(is_counted && run.ended_by == EndedBy::kDuration))
    return std::nullopt;
  return static_cast<double>(run.wall_ns) / static_cast<double>(run.progress.value_or(1));
}

Identity load_of(Identity identity) {
  identity.erase(kPolicy);
  identity.erase(kPollSpacing);
  return identity;
}

std::vector<Cost> costs(const Dataset& dataset) {
  std::map<Identity, const Cell*> baselines;
  std::multimap<Identity, const Cell*> timed_cells;
  for (const Cell* cell : dataset.timed_cells()) {
    if (cell->first().preempt == kBaseline) {
      baselines[load_of(cell->identity)] = cell;
    } else {
      timed_cells.emplace(without_timing(cell->identity), cell);
    }
  }
  // A baseline that gave no time is the reason why its policies were never timed.
  std::map<Identity, const Cell*> failed_baselines;
  for (const auto& [load, baseline] : baselines) {
    if (!why_untimed(*baseline).empty()) failed_baselines[without_timing(load)] = baseline;
  }
  const auto find = [](const std::map<Identity, const Cell*>& cells, const Identity& key) {
    return cells.contains(key) ? cells.at(key) : nullptr;
  };

  std::vector<Cost> all;
  std::set<const Cell*> matched;
  const auto add = [&](const Cell* cell, const Cell* timed) {
    all.push_back(judged({cell, timed, find(baselines, load_of(timed->identity))}));
    matched.insert(timed);
  };
  for (const Cell* cell : dataset.cells()) {
    const Identity key = without_timing(cell->identity);
    const auto [first, end] = timed_cells.equal_range(key);
    for (auto each = first; each != end; ++each) add(cell, each->second);
    const Cell* failed = find(failed_baselines, load_of(key));
    if (first == end && failed != nullptr) all.push_back(judged({cell, nullptr, failed}));
  }
  for (const Cell* timed : dataset.timed_cells()) {
    if (timed->first().preempt != kBaseline && !matched.contains(timed)) add(nullptr, timed);
  }
  return all;
}

}  // namespace stw::lab
