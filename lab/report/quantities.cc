#include "lab/report/quantities.h"

#include <algorithm>

#include "lab/analysis/cost.h"
#include "lab/analysis/overhead.h"

namespace stw::lab {
namespace {

constexpr const char* kOverRuns =
    "A point is the median over runs, with its 95% interval or, under six runs, their range.";
constexpr const char* kFinishedLoad = "a load that finishes";

Quantity median_of(const char* name, const std::string& words, Measure Series::* measure) {
  return {.name = name,
          .title = "median " + words,
          .of = [measure](const Row& row) -> std::optional<Interval> {
            if (row.series().size() == 0) return std::nullopt;
            return (row.series().*measure).interval();
          },
          .method = kOverRuns,
          .needs = "a stop"};
}

Quantity p99_of(const char* name, const std::string& words, Measure Series::* measure) {
  return {.name = name,
          .title = "p99 of the " + words,
          .of = [measure](const Row& row) -> std::optional<Interval> {
            const Series& series = row.series();
            if (series.size() == 0 || series.fewest_in_a_run < kSamplesForP99) return std::nullopt;
            return median_interval((series.*measure).run_p99);
          },
          .method = kOverRuns,
          .needs = fmt::format("{} stops in every run of a cell", kSamplesForP99)};
}

Quantity use_of(const char* name, const char* title, Resource resource) {
  const bool is_memory = resource == Resource::kPeakMemory;
  const bool is_cpu = !is_memory && resource != Resource::kWall;
  return {.name = name,
          .title = title,
          .unit = is_memory ? "_bytes" : "_ns",
          .scale = Scale::kEither,
          .is_of_stops = false,
          .of = [resource](const Row& row) { return use_by_whole_load(*row.cell, resource); },
          .method = kOverRuns,
          .needs = kFinishedLoad + std::string(is_cpu ? ", with its CPU time recorded" : ""),
          .traced_by = {kHeapGrowth, kHeapLimit}};
}

// Shows ratios as the percentage by which they exceed 1.
Quantity excess_of(std::map<const Cell*, Interval> ratios, Quantity quantity) {
  for (auto& [cell, ratio] : ratios) {
    for (Estimate* estimate : {&ratio.low, &ratio.median, &ratio.high}) {
      estimate->value = 100 * (estimate->value - 1);
    }
  }
  quantity.unit = "%";
  quantity.scale = Scale::kLinear;
  quantity.is_of_stops = false;
  quantity.of = [percents = std::move(ratios)](const Row& row) -> std::optional<Interval> {
    const auto found = percents.find(row.cell);
    return found == percents.end() ? std::nullopt : std::optional(found->second);
  };
  return quantity;
}

Quantity overhead_of(const Dataset& dataset, const char* name, const char* title,
                     Resource resource) {
  return excess_of(
      lower_bound_overheads(dataset, resource),
      {.name = name,
       .title = title,
       .method =
           "The lower-bound overhead (Cai and others, 2022) is a cell's total over a baseline: the "
           "least that the same load took under any collector and heap size here, once what was "
           "plainly the collector's is taken out. A bar spans the intervals of both.",
       .needs = use_of(name, title, resource).needs,
       .traced_by = {kHeapGrowth, kHeapLimit}});
}

Quantity slowdown_of(const Dataset& dataset) {
  std::map<const Cell*, Interval> ratios;
  for (const Cost& cost : costs(dataset)) {
    if (cost.cell != nullptr && cost.slowdown) ratios[cost.cell] = *cost.slowdown;
  }
  return excess_of(std::move(ratios),
                   {.name = "slowdown",
                    .title = "slowdown against no checks",
                    .method = "The slowdown is that of this very load against its unchecked "
                              "build: the median over code placements, with its 95% interval or, "
                              "under six placements, their range.",
                    .needs = "runs made with --cost",
                    .traced_by = {kPollSpacing}});
}

}  // namespace

std::string Quantity::describe(const Estimate& estimate) const {
  const std::string number = unit == "%" ? format_percent(estimate.value / 100)
                                         : typeset(format_measure(unit, estimate.value));
  return estimate.at_least ? "over " + number : number;
}

Quantity metric_quantity(const std::string& name) {
  const bool is_time = name.ends_with("_ns");
  const bool has_unit = is_time || name.ends_with("_bytes");
  return {.name = name,
          .title = replace_all(has_unit ? name.substr(0, name.rfind('_')) : name, "_", " "),
          .unit = has_unit ? name : "",
          .scale = is_time ? Scale::kLogarithmic : Scale::kLinear,
          .is_of_stops = false,
          .of = [name](const Row& row) -> std::optional<Interval> {
            const std::vector<Estimate> runs = row.cell->metric(name);
            return runs.empty() ? std::nullopt : std::optional(median_interval(runs));
          },
          .method = kOverRuns,
          .needs = "a run without a fault that reports it"};
}

Quantities::Quantities(const Dataset& dataset)
    : all_{median_of("ttsp", "time-to-safepoint", &Series::ttsp),
           p99_of("ttsp-p99", "time-to-safepoint", &Series::ttsp),
           median_of("pause", "pause", &Series::pause),
           p99_of("pause-p99", "pause", &Series::pause),
           use_of("wall", "wall time", Resource::kWall),
           use_of("cpu", "CPU time", Resource::kCpu),
           use_of("gc-cpu", "collector's CPU time", Resource::kCollectorCpu),
           use_of("memory", "peak resident memory", Resource::kPeakMemory),
           overhead_of(dataset, "wall-overhead", "lower-bound overhead, wall", Resource::kWall),
           overhead_of(dataset, "cpu-overhead", "lower-bound overhead, CPU", Resource::kCpu),
           slowdown_of(dataset)} {
  std::set<std::string> metrics;
  for (const Cell* cell : dataset.cells()) {
    for (const RunRecord& run : cell->runs) {
      for (const auto& [name, value] : run.metrics) metrics.insert(name);
    }
  }
  const Strings ours = names_in(all_);
  for (const std::string& name : metrics) {
    all_.push_back(metric_quantity(name));
    if (contains(ours, name)) all_.back().name = "metric-" + name;
  }
}

const Quantity* Quantities::find(std::string_view name) const {
  const auto found = std::ranges::find(all_, name, &Quantity::name);
  return found == all_.end() ? nullptr : &*found;
}

}  // namespace stw::lab
