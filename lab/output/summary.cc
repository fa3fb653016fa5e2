#include "lab/output/summary.h"

#include <algorithm>

#include "lab/output/holdouts.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

std::string percentiles(const Distribution& samples) {
  if (samples.size() == 0) return "-";
  const Estimate median = samples.percentile(0.5);
  if (samples.at_rank(1).at_least) return format_estimate(median);
  return fmt::format(
      "{} / {}{} / {}", format_estimate(median), format_estimate(samples.percentile(0.99)),
      samples.size() < kSamplesForP99 ? "*" : "", format_estimate(samples.percentile(1)));
}

std::string median(const Distribution& samples, const char* if_empty) {
  return samples.size() == 0 ? if_empty : format_estimate(samples.percentile(0.5));
}

std::string interval(const std::vector<Estimate>& runs) {
  if (runs.size() < 2) return "";
  const Interval found = median_interval(runs);
  return fmt::format("[{}, {}]{}", format_estimate(found.low), format_estimate(found.high),
                     runs.size() < kRunsForInterval ? "†" : "");
}

std::string lazy_sweeping(const Series& series) {
  if (series.totals.lazy_sweep_ns == 0) return "";
  return format_duration(series.totals.lazy_sweep_ns /
                         std::max(1.0, static_cast<double>(series.collections)));
}

// How the runs ended, where that was early.
std::string endings(const Cell& cell) {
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
      ++counts["finished early"];
    }
  }
  Strings parts;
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
    return dataset.varies(kCollector, cell) || cell.first().gc != Config{}.gc ? cell.first().gc
                                                                              : "";
  });
  table.add("preempt", Align::kLeft, rows,
            [&](const auto& row) { return cell_of(row).first().preempt; });
}

}  // namespace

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

  add_identity_columns(
      table, dataset, rows, [](const Row& row) -> auto& { return *row.cell; });
  if (any([](const Row& row) { return row.kind != StopKind::kForced; })) {
    table.add("reason", Align::kLeft, rows, [](const Row& row) { return name_of(row.kind); });
  }
  if (any([](const Row& row) { return row.cell->runs.size() > 1; })) {
    add("runs", Align::kRight,
        [](const Series& s) { return std::to_string(s.ttsp.run_p50.size()); });
  }
  add("stops", Align::kRight, [](const Series& s) { return std::to_string(s.size()); });
  add("timed out", Align::kRight, [](const Series& s) { return std::to_string(s.timed_out); });
  add("time-to-safepoint p50 / p99 / max", Align::kLeft,
      [](const Series& s) { return percentiles(s.ttsp.all); });
  add("95% interval of p50", Align::kLeft,
      [](const Series& s) { return interval(s.ttsp.run_p50); });
  add("pause p50", Align::kLeft, [](const Series& s) { return median(s.pause.all, "-"); });
  add("95% interval", Align::kLeft, [](const Series& s) { return interval(s.pause.run_p50); });
  add("per cycle", Align::kLeft, [](const Series& s) { return median(s.cycle_pause, ""); });
  add("swept outside", Align::kLeft, lazy_sweeping);
  add("held up by", Align::kLeft, held_up_by);
  table.add("run", Align::kLeft, rows, [](const Row& row) { return endings(*row.cell); });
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
    return std::all_of(names.begin(), names.end(),
                       [&](const std::string& name) { return cell->metric(name).empty(); });
  });
  Table table;
  add_identity_columns(
      table, dataset, cells, [](const Cell* cell) -> auto& { return *cell; });
  for (const std::string& name : names) {
    table.add(name, Align::kRight, cells, [&](const Cell* cell) {
      const std::vector<Estimate> runs = cell->metric(name);
      return runs.empty() ? "" : format_measure(name, median_interval(runs).median.value);
    });
  }
  return table;
}

}  // namespace stw::lab
