#include "lab/output/summary.h"

#include <algorithm>

#include "lab/analysis/cost.h"
#include "lab/output/holdouts.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

std::string percentiles(const Distribution& samples) {
  if (samples.size() == 0) return "-";
  const Estimate median = samples.percentile(0.5);
  const bool is_one_bound = median.at_least && median.value == samples.percentile(1).value;
  if (is_one_bound) return format_estimate(median);
  return fmt::format("{} / {}{} / {}", format_estimate(median),
                     format_estimate(samples.percentile(0.99)),
                     samples.size() < kSamplesForP99 && !median.at_least ? "*" : "",
                     format_estimate(samples.percentile(1)));
}

std::string median(const Distribution& samples, const char* if_empty) {
  return samples.size() == 0 ? if_empty : format_estimate(samples.percentile(0.5));
}

std::string interval(const Measure& measure) {
  const std::vector<Estimate>& runs = measure.run_p50;
  if (runs.size() < 2) return "";
  const Interval found = measure.interval();
  return fmt::format("[{}, {}]{}", format_estimate(found.low), format_estimate(found.high),
                     runs.size() < kRunsForInterval ? "†" : "");
}

std::string lazy_sweeping(const Series& series) {
  if (series.totals.lazy_sweep_ns == 0) return "";
  return format_duration(series.totals.lazy_sweep_ns /
                         std::max(1.0, static_cast<double>(series.collections)));
}

// The median over runs of the time that the requests cover. A run without requests counts whole.
std::string watched(const Row& row) {
  std::vector<Estimate> runs;
  for (const RunRecord& run : row.cell->runs) {
    const bool sampled = row.kind == StopKind::kForced && run.watched_ns > 0;
    if (!is_fault(run.outcome))
      runs.push_back({static_cast<double>(sampled ? run.watched_ns : run.wall_ns)});
  }
  return runs.empty() ? "" : format_duration(median_interval(runs).median.value);
}

std::string stalled(const Row& row) {
  return row.cell->stalls_matter() ? format_percent(row.cell->stalled_ns / row.cell->wall_ns) : "";
}

// How the runs ended, where that was early, and what else limits their figures.
std::string endings(const Row& row) {
  const Cell& cell = *row.cell;
  std::map<std::string, std::size_t> counts;
  const bool forced = value_of<std::int64_t>(cell.first().settings, "stops") > 0;
  for (const RunRecord& run : cell.runs) {
    if (is_fault(run.outcome)) {
      ++counts[std::string(name_of(run.outcome))];
    } else if (run.outcome == Outcome::kHeldUp) {
      ++counts["held up"];
    } else if (run.ended_by == EndedBy::kDuration || run.ended_by == EndedBy::kHeapLimit) {
      ++counts[fmt::format("cut short by {}", name_of(run.ended_by))];
    } else if (run.ended_by == EndedBy::kFinished && forced) {
      ++counts["finished"];
    }
    if (row.kind != StopKind::kForced) continue;
    if (run.few_long_stretches) ++counts["few long stretches"];
    if (run.several_late_threads) ++counts["several late threads"];
  }
  Strings parts;
  if (row.series().size() == 0 && cell.sound_runs() > 0) parts.push_back(row.why_empty());
  for (const auto& [ending, count] : counts) {
    parts.push_back(count == cell.runs.size()
                        ? ending
                        : fmt::format("{} ({})", ending, count_of(count, "run")));
  }
  return join(parts);
}

template <class Rows, class CellOf>
void add_identity_columns(Table& table, const Dataset& dataset, const Rows& rows, CellOf cell_of) {
  table.add("workload", Align::kLeft, rows, [&](const auto& row) {
    return dataset.label(cell_of(row), {kProcs, kCollector, kPolicy});
  });
  table.add("procs", Align::kRight, rows, [&](const auto& row) {
    const Cell& cell = cell_of(row);
    return dataset.varies(kProcs, cell) ? std::to_string(cell.first().procs) : "";
  });
  table.add("gc", Align::kLeft, rows, [&](const auto& row) {
    const Cell& cell = cell_of(row);
    return dataset.varies(kCollector, cell) || cell.first().gc != Config{}.gc ? cell.collector.name
                                                                              : "";
  });
  table.add("preempt", Align::kLeft, rows,
            [&](const auto& row) { return cell_of(row).policy.name; });
}

// Medians over the runs that finished. `cell_of` may give null.
template <class Rows, class CellOf>
void add_use_columns(Table& table, const Rows& rows, CellOf cell_of) {
  for (const auto& column : {std::pair{"wall", Resource::kWall},
                             {"CPU", Resource::kCpu},
                             {"collector CPU", Resource::kCollectorCpu},
                             {"peak memory", Resource::kPeakMemory}}) {
    const Resource resource = column.second;
    table.add(column.first, Align::kRight, rows, [&](const auto& row) -> std::string {
      const Cell* cell = cell_of(row);
      if (cell == nullptr || cell->use(resource).empty()) return "";
      const double used = median_interval(cell->use(resource)).median.value;
      return resource == Resource::kPeakMemory ? format_size(used) : format_duration(used);
    });
  }
}

// A policy's cost, or else the baseline that the next such rows are compared with.
struct CostRow {
  const Cell* named;
  const Cell* timed;
  const Cost* cost = nullptr;
};

std::vector<CostRow> cost_rows(const std::vector<Cost>& all) {
  std::vector<CostRow> rows;
  const Cell* shown = nullptr;
  for (const Cost& cost : all) {
    if (cost.baseline != nullptr && cost.baseline != shown) {
      shown = cost.baseline;
      rows.push_back({shown, shown});
    }
    rows.push_back({&cost.named(), cost.timed, &cost});
  }
  return rows;
}

std::string time_per_step(const CostRow& row) {
  if (row.timed == nullptr) return "";
  std::vector<Estimate> times;
  for (const RunRecord& run : row.timed->runs) {
    const std::optional<double> time = time_for_work(run);
    if (time && run.progress) times.push_back({*time});
  }
  if (times.empty()) return "";
  const double ns = median_interval(times).median.value;
  return ns < 100 ? fmt::format("{:.2f}ns", ns) : format_duration(ns);
}

std::string slowdown_interval(const CostRow& row) {
  if (row.cost == nullptr || !row.cost->slowdown || row.cost->placements < 2) return "";
  const Interval& found = *row.cost->slowdown;
  return fmt::format("[{}, {}]{}", format_slowdown(found.low.value),
                     format_slowdown(found.high.value),
                     row.cost->placements < kRunsForInterval ? "†" : "");
}

// Of the forced requests, or else of the heap's stops.
std::string time_to_safepoint(const CostRow& row) {
  if (row.cost == nullptr || row.cost->cell == nullptr) return "";
  const SeriesByKind& series = row.cost->cell->series;
  const bool has_forced = series[StopKind::kForced].size() > 0;
  return percentiles(series[has_forced ? StopKind::kForced : StopKind::kHeap].ttsp.all);
}

std::string waiting(const CostRow& row) {
  if (row.cost == nullptr || !row.cost->includes_waiting()) return "";
  return format_percent(row.cost->waiting_share);
}

}  // namespace

std::string format_slowdown(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

std::string format_estimate(const Estimate& ns) {
  if (!ns.at_least) return format_duration(ns.value);
  const std::string exact = exact_duration(ns.value);
  return "> " + (exact.size() <= 6 ? exact : format_duration(ns.value));
}

Table stops_table(const Dataset& dataset) {
  const std::vector<Row> rows = dataset.rows();
  const auto any = [&](auto holds) { return std::any_of(rows.begin(), rows.end(), holds); };
  Table table;
  const auto add = [&](const char* title, Align align, auto cell) {
    table.add(title, align, rows, [&](const Row& row) { return cell(row.series()); });
  };

  add_identity_columns(table, dataset, rows, [](const Row& row) -> auto& { return *row.cell; });
  if (any([](const Row& row) { return row.kind != StopKind::kForced; })) {
    table.add("reason", Align::kLeft, rows, [](const Row& row) { return name_of(row.kind); });
  }
  if (any([](const Row& row) { return row.cell->runs.size() > 1; })) {
    add("runs", Align::kRight,
        [](const Series& s) { return std::to_string(s.ttsp.run_p50.size()); });
  }
  add("stops", Align::kRight, [](const Series& s) { return std::to_string(s.size()); });
  add("timed out", Align::kRight, [](const Series& s) { return std::to_string(s.timed_out); });
  table.add("watched", Align::kRight, rows, watched);
  add("time-to-safepoint p50 / p99 / max", Align::kLeft,
      [](const Series& s) { return percentiles(s.ttsp.all); });
  add("95% interval of p50", Align::kLeft, [](const Series& s) { return interval(s.ttsp); });
  add("pause p50", Align::kLeft, [](const Series& s) { return median(s.pause.all, "-"); });
  add("95% interval", Align::kLeft, [](const Series& s) { return interval(s.pause); });
  add("per cycle", Align::kLeft, [](const Series& s) { return median(s.cycle_pause, ""); });
  add("swept outside", Align::kLeft, lazy_sweeping);
  table.add("stalled", Align::kRight, rows, stalled);
  add("held up by", Align::kLeft, held_up_by);
  table.add("run", Align::kLeft, rows, endings);
  return table;
}

Strings workload_metrics(const Dataset& dataset) {
  std::set<std::string> names;
  for (const Cell* cell : dataset.cells()) {
    for (const RunRecord& run : cell->runs) {
      names.insert(run.workload_metrics.begin(), run.workload_metrics.end());
    }
  }
  constexpr std::size_t kMostShown = 16;
  Strings shown(names.begin(), names.end());
  shown.resize(std::min(shown.size(), kMostShown));
  return shown;
}

Table metrics_table(const Dataset& dataset) {
  const Strings names = workload_metrics(dataset);
  std::vector<const Cell*> cells = dataset.cells();
  std::erase_if(cells, [&](const Cell* cell) {
    return cell->use(Resource::kWall).empty() &&
           std::all_of(names.begin(), names.end(),
                       [&](const std::string& name) { return cell->metric(name).empty(); });
  });
  Table table;
  add_identity_columns(table, dataset, cells, [](const Cell* cell) -> auto& { return *cell; });
  add_use_columns(table, cells, [](const Cell* cell) { return cell; });
  for (const std::string& name : names) {
    table.add(name, Align::kRight, cells, [&](const Cell* cell) {
      const std::vector<Estimate> runs = cell->metric(name);
      return runs.empty() ? "" : format_measure(name, median_interval(runs).median.value);
    });
  }
  return table;
}

Table cost_table(const Dataset& dataset) {
  const std::vector<Cost> all = costs(dataset);
  const std::vector<CostRow> rows = cost_rows(all);
  Table table;
  add_identity_columns(table, dataset, rows,
                       [](const CostRow& row) -> auto& { return *row.named; });
  table.add("placements", Align::kRight, rows, [](const CostRow& row) {
    return row.cost != nullptr && row.cost->slowdown ? std::to_string(row.cost->placements) : "";
  });
  add_use_columns(table, rows, [](const CostRow& row) { return row.timed; });
  table.add("per step", Align::kRight, rows, time_per_step);
  table.add("slowdown", Align::kRight, rows, [](const CostRow& row) -> std::string {
    if (row.cost == nullptr) return "baseline";
    return row.cost->slowdown ? format_slowdown(row.cost->slowdown->median.value) : "-";
  });
  table.add("95% interval", Align::kLeft, rows, slowdown_interval);
  table.add("waiting", Align::kRight, rows, waiting);
  table.add("time-to-safepoint p50 / p99 / max", Align::kLeft, rows, time_to_safepoint);
  return table;
}

}  // namespace stw::lab
