#include <algorithm>
#include <cmath>

#include "lab/analysis/cost.h"
#include "lab/output/holdouts.h"
#include "lab/report/chart.h"
#include "lab/report/prose.h"

namespace stw::lab {
namespace {

constexpr std::size_t kMostOfAKind = 3;

// The strongest of a kind are shown. `weight` is compared only within one kind.
struct Finding {
  std::string text;
  std::pair<bool, double> weight;  // whether it claims a difference, and how large that is
};

struct Reading {
  const Entry* entry;
  Interval interval;

  bool has_interval() const { return interval.confidence >= 0.95; }
};

bool is_clearly_below(const Reading& a, const Reading& b) {
  return a.has_interval() && b.has_interval() && !a.interval.high.at_least &&
         a.interval.high.value < b.interval.low.value;
}

double ratio(double larger, double smaller) { return larger / std::max(smaller, 1.0); }

// "A", "A and B", "A, B and C".
std::string and_list(Strings items) {
  const std::string last = items.back();
  items.pop_back();
  return items.empty() ? last : list_of(items, ", ") + " and " + last;
}

// Rounded down to two digits, since it is a least value. Empty if that leaves 1.
std::string least_factor(double factor) {
  const double step = std::pow(10, std::floor(std::log10(factor)) - 1);
  const double shown = std::floor(factor / step) * step;
  return shown < 1.05 ? "" : fmt::format(", by a factor of at least {:.10g}", shown);
}

std::string preposition_for(const Dimension& series) {
  return series == kPolicy || series == kCollector ? "under "
         : series == kWorkload                     ? "on "
                                                   : "with ";
}

std::string warning_for(const Group& group) {
  const auto is_marked = [](const Entry& entry) { return is_oversubscribed(*entry.cell); };
  return any_entry({&group, 1}, is_marked)
             ? " Runs here had too few CPUs, so this measures the OS's scheduler too."
             : "";
}

void add_strongest(Strings& texts, std::vector<Finding> found) {
  std::stable_sort(found.begin(), found.end(),
                   [](const Finding& a, const Finding& b) { return a.weight > b.weight; });
  found.resize(std::min(found.size(), kMostOfAKind));
  for (Finding& finding : found) texts.push_back(std::move(finding.text));
}

// Sets the lowest series of a group against the highest, or else the highest that is clearly above
// it.
Finding rank_series(const Group& group, const Quantity& quantity, const std::string& under) {
  std::vector<Reading> readings;
  readings.reserve(group.entries.size());
  for (const Entry& entry : group.entries) readings.push_back({&entry, *quantity.of(entry)});
  std::stable_sort(readings.begin(), readings.end(), [](const Reading& a, const Reading& b) {
    return a.interval.median.value < b.interval.median.value;
  });
  const Reading& low = readings.front();
  const auto clearly_higher =
      std::find_if(readings.rbegin(), readings.rend(),
                   [&](const Reading& other) { return is_clearly_below(low, other); });
  const Reading& high = clearly_higher == readings.rend() ? readings.back() : *clearly_higher;
  const auto shown = [&](const Reading& reading) {
    return fmt::format("{} {}{}", quantity.describe(reading.interval.median), under,
                       reading.entry->shown.name);
  };
  const std::string opening = fmt::format("For {}, the {} ", group.label, quantity.title);
  const double size = ratio(high.interval.median.value, low.interval.median.value);
  if (readings.size() == 1) return {opening + "was " + shown(low) + ".", {false, 0}};
  if (!is_clearly_below(low, high)) {
    const bool has_intervals = low.has_interval() && high.has_interval();
    return {opening + fmt::format("ranged from {} to {}, but {}.", shown(low), shown(high),
                                  has_intervals ? "the intervals do not tell these apart"
                                                : "it takes six runs of each to rank them"),
            {false, size}};
  }

  std::string text =
      opening + fmt::format("is lower {0}{1} ({2}) than {0}{3} ({4}){5}.", under,
                            low.entry->shown.name, quantity.describe(low.interval.median),
                            high.entry->shown.name, quantity.describe(high.interval.median),
                            least_factor(ratio(high.interval.low.value, low.interval.high.value)));
  Strings peers;
  for (const Reading& other : std::span(readings).subspan(1)) {
    if (!is_clearly_below(low, other)) peers.push_back(other.entry->shown.name);
  }
  if (!peers.empty()) {
    text +=
        fmt::format(" These runs do not tell {} from {}.", low.entry->shown.name, and_list(peers));
  } else if (readings.size() > 2) {
    text += fmt::format(" It is lower than all {} others.", readings.size() - 1);
  }
  return {text, {true, size}};
}

void add_rankings(Strings& texts, const Figures& figures, const Quantity& quantity) {
  std::vector<Finding> found;
  for (const Group& group : figures.groups(quantity.is_of_stops ? RowsOf::kStops : RowsOf::kCells,
                                           [&](const Row& row) { return quantity.has(row); })) {
    found.push_back(rank_series(group, quantity, preposition_for(figures.series())));
    found.back().text += warning_for(group);
  }
  add_strongest(texts, std::move(found));
}

// Sets the two ends of each line of a sweep against each other.
void add_trends(std::vector<Finding>& found, const Figures& figures, const Dimension& swept,
                const Quantity& quantity) {
  const std::string under = preposition_for(figures.series({swept}));
  for (const Group& group : groups_of(figures, {swept, {quantity}, true})) {
    const Value& from = *value_in(*group.entries.front().cell, swept);
    const Value& to = *value_in(*group.entries.back().cell, swept);
    std::map<Shown, std::vector<Reading>> ends;
    for (const Entry& entry : group.entries) {
      const Value& value = *value_in(*entry.cell, swept);
      if (value == from || value == to) ends[entry.shown].push_back({&entry, *quantity.of(entry)});
    }
    std::map<std::string, Strings> series_by_trend;
    double size = 0;
    for (const auto& [series, pair] : ends) {
      if (pair.size() != 2 || !pair[0].has_interval() || !pair[1].has_interval()) continue;
      const bool rises = is_clearly_below(pair[0], pair[1]);
      if (!rises && !is_clearly_below(pair[1], pair[0])) {
        series_by_trend["shows no clear change "].push_back(series.name);
        continue;
      }
      const Estimate& before = pair[0].interval.median;
      const Estimate& after = pair[1].interval.median;
      size = std::max({size, ratio(before.value, after.value), ratio(after.value, before.value)});
      series_by_trend[rises ? "rises " : "falls "].push_back(fmt::format(
          "{} ({} to {})", series.name, quantity.describe(before), quantity.describe(after)));
    }
    Strings clauses;
    for (const auto& [trend, names] : series_by_trend) {
      clauses.push_back(trend + under + and_list(names));
    }
    if (clauses.empty()) continue;
    found.push_back({fmt::format("For {}, from {} to {}, the {} {}.{}", group.label,
                                 swept.describe(from), swept.describe(to), quantity.title,
                                 join(clauses, "; it "), warning_for(group)),
                     {size > 0, size}});
  }
}

void add_costs(Strings& texts, const Figures& figures) {
  const Quantity& slowdown = figures.quantities()["slowdown"];
  std::set<const Cell*> waiting;
  for (const Cost& cost : costs(figures.dataset())) {
    if (cost.includes_waiting()) waiting.insert(cost.cell);
  }
  std::vector<Finding> found;
  for (const Group& group : group_rows(figures.dataset(), RowsOf::kCells, kPolicy, {},
                                       [&](const Row& row) { return slowdown.has(row); })) {
    constexpr std::array kVerdicts{"the load is slower under ", "it is faster under ",
                                   "no cost is clear under ",
                                   "too few placements were timed under "};
    std::map<std::size_t, Strings> policies_by_verdict;
    double size = 0;
    for (const Entry& entry : group.entries) {
      const Reading reading{&entry, *slowdown.of(entry)};
      const double low = reading.interval.low.value;
      const double high = reading.interval.high.value;
      const std::size_t verdict = !reading.has_interval() ? 3 : low > 0 ? 0 : high < 0 ? 1 : 2;
      if (verdict == 0) size = std::max(size, low);
      // The ends are rounded outwards, so that the words claim no more than the interval.
      policies_by_verdict[verdict].push_back(
          fmt::format("{} ({:+.1f}% to {:+.1f}%{})", entry.shown.name, std::floor(10 * low) / 10,
                      std::ceil(10 * high) / 10,
                      waiting.contains(entry.cell) ? ", with waits for safepoints" : ""));
    }
    Strings clauses;
    for (const auto& [verdict, names] : policies_by_verdict) {
      clauses.push_back(kVerdicts.at(verdict) + and_list(names));
    }
    found.push_back({fmt::format("For {}, against a build with no checks, {}.{}", group.label,
                                 join(clauses, "; "), warning_for(group)),
                     {size > 0, size}});
  }
  add_strongest(texts, std::move(found));
}

// Gives each collector the benefit of its best heap size, and of its interval.
void add_overheads(Strings& texts, const Figures& figures) {
  const bool has_cpu = std::ranges::any_of(rows_for_cells(figures.dataset()), [&](const Row& row) {
    return figures.quantities()["cpu-overhead"].has(row);
  });
  const Quantity& overhead = figures.quantities()[has_cpu ? "cpu-overhead" : "wall-overhead"];
  std::vector<Finding> found;
  for (const Group& group :
       group_rows(figures.dataset(), RowsOf::kCells, kCollector, overhead.traced_by,
                  [&](const Row& row) { return overhead.has(row); })) {
    std::map<Shown, double> least;
    for (const Entry& entry : group.entries) {
      const Reading reading{&entry, *overhead.of(entry)};
      const double bound = reading.has_interval() ? std::floor(reading.interval.low.value) : 0;
      double& known = least.try_emplace(entry.shown, bound).first->second;
      known = std::min(known, bound);
    }
    Strings bounds;
    double size = 0;
    for (const auto& [collector, percent] : least) {
      if (percent > 0) bounds.push_back(fmt::format("{:.0f}% under {}", percent, collector.name));
      size = std::max(size, percent);
    }
    if (bounds.empty() || group.entries.size() < 2) continue;
    found.push_back(
        {fmt::format(
             "For {}, at every heap size that was timed, managing memory adds to the {} time at "
             "least {}.{}",
             group.label, has_cpu ? "CPU" : "wall", and_list(bounds), warning_for(group)),
         {true, size}});
  }
  add_strongest(texts, std::move(found));
}

void add_time_outs(Strings& texts, const Dataset& dataset) {
  std::map<std::string, Strings> policies_by_workload;
  for (const Row& row : dataset.rows()) {
    if (row.series().timed_out == 0) continue;
    add_once(policies_by_workload[row.cell->first().workload], row.cell->policy.name);
  }
  Strings clauses;
  for (const auto& [workload, names] : policies_by_workload) {
    clauses.push_back(workload + " under " + and_list(names));
  }
  if (clauses.empty()) return;
  texts.push_back("Stops were given up at their deadline, and so have only a lower bound, in " +
                  list_of(clauses, "; ") + ".");
}

void add_worst(Strings& texts, const Dataset& dataset) {
  const std::vector<Row> rows = rows_with_stops(dataset);
  if (rows.empty()) return;
  const Row& worst = *std::ranges::max_element(
      rows, {}, [](const Row& row) { return row.series().worst.pause_ns; });
  const StopRecord& stop = worst.series().worst;
  // A stop that was given up has no length, and the time-outs have their own sentence.
  if (!stop.timed_out && stop.pause_ns > 0) {
    const auto pause_ns = static_cast<double>(stop.pause_ns);
    texts.push_back(fmt::format(
        "The longest pause measured was {}, in {}. Waiting for safepoints was {} of it.",
        typeset(format_duration(pause_ns)), describe_row(dataset, worst),
        format_percent(static_cast<double>(stop.ttsp_ns) / pause_ns)));
  }
  for (const RankedLoop& ranked : rank_loops(dataset, 1)) {
    const Holdout& holdout = ranked.loop.main().holdout;
    texts.push_back(fmt::format("The world waited longest for {}: {}. {}",
                                describe_holdout(holdout), describe_waiting(ranked),
                                explain(holdout.cause.value_or(Cause::kUnknown))));
  }
}

}  // namespace

Strings findings(const Figures& figures) {
  const Dataset& dataset = figures.dataset();
  const Quantities& quantities = figures.quantities();
  const Dimension series = figures.series();
  Strings texts;
  add_rankings(texts, figures, quantities[series == kCollector ? "pause" : "ttsp"]);
  if (series == kCollector) add_rankings(texts, figures, quantities["wall"]);

  std::vector<Finding> trends;
  for (const Dimension& swept : swept_dimensions(dataset)) {
    const bool is_heap = swept == kHeapGrowth || swept == kHeapLimit;
    add_trends(trends, figures, swept, quantities[is_heap ? "wall" : "ttsp"]);
  }
  add_strongest(texts, std::move(trends));
  add_costs(texts, figures);
  add_overheads(texts, figures);
  add_time_outs(texts, dataset);
  add_worst(texts, dataset);
  if (rows_with_stops(dataset).empty()) texts.emplace_back("No stop was measured.");
  if (dataset.has_faults()) {
    texts.emplace_back("Some runs had a fault. They are listed below, and count in no figure.");
  }
  return texts;
}

}  // namespace stw::lab
