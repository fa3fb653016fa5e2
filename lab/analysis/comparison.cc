#include "lab/analysis/comparison.h"

namespace stw::lab {
namespace {

Identity match_key(const Cell& cell, const Dataset& before, const Dataset& after) {
  Identity key = cell.identity;
  std::erase_if(key, [&](const auto& entry) {
    const Dimension& dimension = entry.first;
    const bool may_differ = dimension.aspect == Aspect::kSource ||
                            dimension.aspect == Aspect::kSetting ||
                            dimension.aspect == Aspect::kMachine;
    return may_differ && !before.varies(dimension, cell) && !after.varies(dimension, cell);
  });
  // An edit to the user's own policy or collector may be the very change that is being judged.
  const auto ignore_version = [&](const Dimension& dimension, const std::string& name) {
    if (before.has_versions(dimension, cell) || after.has_versions(dimension, cell)) return;
    key[dimension] = name;
  };
  ignore_version(kPolicy, cell.first().preempt);
  ignore_version(kCollector, cell.first().gc);
  return key;
}

std::string label(const Dataset& dataset, const Cell& cell) {
  return dataset.label(cell, {kPolicy}) + " " + printable(cell.policy.name);
}

void add_changes(std::vector<Change>& changes, const std::string& name, Measure Series::* measure,
                 const Series& before, const Series& after) {
  for (const auto percentile : {&Measure::run_p50, &Measure::run_p99}) {
    const std::vector<Estimate>& old_runs = before.*measure.*percentile;
    const std::vector<Estimate>& new_runs = after.*measure.*percentile;
    const bool tail = percentile == &Measure::run_p99;
    changes.push_back(
        {name + (tail ? " p99" : " p50"),
         tail ? median_interval(old_runs) : (before.*measure).interval(),
         tail ? median_interval(new_runs) : (after.*measure).interval(), old_runs.size(),
         new_runs.size(), mann_whitney(old_runs, new_runs),
         tail && std::min(before.fewest_in_a_run, after.fewest_in_a_run) < kSamplesForP99});
  }
}

void compare_cells(Comparison& comparison, const std::string& name, const Cell& before,
                   const Cell& after) {
  for (const StopKind kind : kStopKinds) {
    const Series& old_stops = before.series[kind];
    const Series& new_stops = after.series[kind];
    if (old_stops.size() + new_stops.size() == 0) continue;
    RowComparison& row = comparison.rows.emplace_back();
    row.label = name + Row{&before, kind}.suffix();
    row.runs = std::min(before.sound_runs(), after.sound_runs());
    row.timed_out_before = old_stops.timed_out;
    row.timed_out_after = new_stops.timed_out;
    if (old_stops.size() == 0 || new_stops.size() == 0) {
      comparison.notes.push_back(row.label + ": only one side has such stops");
      continue;
    }
    add_changes(row.changes, "time-to-safepoint", &Series::ttsp, old_stops, new_stops);
    add_changes(row.changes, "pause", &Series::pause, old_stops, new_stops);
  }
}

void note_differences(std::set<std::string>& notes, const Cell& before, const Cell& after) {
  for (const auto& [dimension, value] : before.identity) {
    const auto now = after.identity.find(dimension);
    if (now == after.identity.end() || now->second == value) continue;
    notes.insert(dimension == kMachine
                     ? "the sides differ in machine, kernel, compiler or version of stwlab"
                     : fmt::format("{}: {} became {}", before.first().workload,
                                   dimension.describe(value), dimension.describe(now->second)));
  }
}

}  // namespace

Comparison compare(const Dataset& before, const Dataset& after) {
  std::map<Identity, const Cell*> unmatched;
  for (const Cell* cell : after.cells()) unmatched[match_key(*cell, before, after)] = cell;

  Comparison comparison;
  std::set<std::string> differences;
  for (const Cell* cell : before.cells()) {
    const auto match = unmatched.extract(match_key(*cell, before, after));
    if (match.empty()) {
      comparison.notes.push_back(label(before, *cell) + ": only in the old file");
      continue;
    }
    compare_cells(comparison, label(before, *cell), *cell, *match.mapped());
    note_differences(differences, *cell, *match.mapped());
  }
  for (const auto& [key, cell] : unmatched) {
    comparison.notes.push_back(label(after, *cell) + ": only in the new file");
  }
  comparison.notes.insert(comparison.notes.end(), differences.begin(), differences.end());
  return comparison;
}

}  // namespace stw::lab
