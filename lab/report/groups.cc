#include "lab/report/groups.h"

#include <algorithm>

#include "lab/report/plot.h"

namespace stw::lab {
namespace {

// More lines than this cannot be told apart, so they are drawn only if the user asks.
constexpr std::size_t kMostDefaultSeries = 12;

std::string label_of(const Dataset& dataset, const Row& row, bool of_cell,
                     const std::set<Dimension>& aside) {
  std::string label = of_cell ? dataset.label(*row.cell, aside) : dataset.label(row, aside);
  if (!aside.contains(kWorkload)) return label;
  return "each workload" + label.substr(row.cell->first().workload.size());
}

std::string lower_first(std::string text) {
  // A word such as "MiB" keeps its capitals.
  const std::string first = split(text, ' ').front();
  const auto is_upper = [](unsigned char c) { return std::isupper(c) != 0; };
  if (first.size() > 2 && std::count_if(first.begin(), first.end(), is_upper) == 1) {
    text[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
  }
  return text;
}

std::string parameter_title(const std::string& name, Groups groups) {
  std::set<std::string> helps;
  for (const Group& group : groups) {
    for (const Entry& entry : group.entries) {
      helps.insert(value_of<std::string>(entry.cell->first().param_help, name));
    }
  }
  if (helps.size() == 1 && !helps.begin()->empty()) {
    return fmt::format("{} ({})", lower_first(*helps.begin()), name);
  }
  // Older results do not say what a parameter means, but its name may end in a unit.
  const std::map<std::string, std::string> units{
      {"ns", "nanoseconds"}, {"us", "microseconds"}, {"ms", "milliseconds"}, {"s", "seconds"},
      {"bytes", "bytes"},    {"kib", "KiB"},         {"mib", "MiB"},         {"gib", "GiB"}};
  const auto unit = units.find(split(name, '_').back());
  return "the workload's parameter " + name + (unit == units.end() ? "" : ", in " + unit->second);
}

}  // namespace

std::vector<Row> rows_with_stops(const Dataset& dataset) {
  std::vector<Row> rows = dataset.rows();
  std::erase_if(rows, [](const Row& row) { return row.series().size() == 0; });
  return rows;
}

std::vector<Row> rows_for_cells(const Dataset& dataset) {
  std::vector<Row> rows;
  for (const Cell* cell : dataset.cells()) {
    if (cell->sound_runs() > 0) rows.push_back({cell, StopKind::kForced});
  }
  return rows;
}

std::vector<Group> group_rows(const Dataset& dataset, RowsOf rows, const Dimension& series,
                              std::set<Dimension> aside,
                              const std::function<bool(const Row&)>& keep) {
  aside.insert(series);
  const std::map<const Cell*, Shown> steps = steps_of(dataset, series);
  const bool speaks_for_itself = series == kPolicy || series == kCollector || series == kWorkload;
  std::vector<Group> groups;
  std::map<std::pair<Identity, StopKind>, std::size_t> positions;
  for (const Row& row : rows == RowsOf::kStops   ? rows_with_stops(dataset)
                        : rows == RowsOf::kCells ? rows_for_cells(dataset)
                                                 : dataset.rows()) {
    if (keep && !keep(row)) continue;
    Identity key = row.cell->identity;
    std::erase_if(key, [&](const auto& item) {
      return aside.contains(item.first) || !dataset.varies(item.first, *row.cell);
    });
    const auto [position, is_new] = positions.try_emplace({key, row.kind}, groups.size());
    if (is_new) groups.push_back({label_of(dataset, row, rows == RowsOf::kCells, aside), {}});
    Shown shown = steps.at(row.cell);
    if (!speaks_for_itself) shown.name = series.name() + "=" + shown.name;
    groups[position->second].entries.push_back({row, std::move(shown)});
  }
  for (Group& group : groups) {
    std::stable_sort(group.entries.begin(), group.entries.end(),
                     [](const Entry& a, const Entry& b) { return a.shown < b.shown; });
  }
  return groups;
}

std::vector<Shown> series_in(Groups groups) {
  std::set<Shown> shown;
  for (const Group& group : groups) {
    for (const Entry& entry : group.entries) shown.insert(entry.shown);
  }
  return {shown.begin(), shown.end()};
}

bool any_entry(Groups groups, const std::function<bool(const Entry&)>& holds) {
  return std::any_of(groups.begin(), groups.end(), [&](const Group& group) {
    return std::any_of(group.entries.begin(), group.entries.end(), holds);
  });
}

std::set<Dimension> dimensions_of(const Dataset& dataset) {
  std::set<Dimension> all;
  for (const Cell* cell : dataset.cells()) {
    for (const auto& [dimension, value] : cell->identity) all.insert(dimension);
  }
  return all;
}

const Value* value_in(const Cell& cell, const Dimension& dimension) {
  const auto found = cell.identity.find(dimension);
  return found == cell.identity.end() ? nullptr : &found->second;
}

std::map<const Cell*, Shown> steps_of(const Dataset& dataset, const Dimension& dimension) {
  std::map<const Cell*, Shown> steps;
  // Numbers come first and by size, whether they are held as integers or as reals.
  using Rank = std::tuple<bool, std::optional<double>, std::optional<Value>>;
  std::map<Rank, std::vector<const Cell*>> cells_by_value;
  for (const Cell* cell : dataset.cells()) {
    if (dimension == kPolicy || dimension == kCollector) {
      steps[cell] = dimension == kPolicy ? cell->policy : cell->collector;
    } else if (const Value* value = value_in(*cell, dimension)) {
      cells_by_value[{!as_number(*value), as_number(*value), *value}].push_back(cell);
    } else {
      cells_by_value[{true, std::nullopt, std::nullopt}].push_back(cell);
    }
  }
  std::size_t position = 0;
  for (const auto& [rank, cells] : cells_by_value) {
    const auto& [is_text, number, value] = rank;
    std::string name =
        value ? dimension.describe(*value).substr(dimension.name().size() + 1) : "(none)";
    if (number && dimension.aspect == Aspect::kSetting) name = typeset(name);
    for (const Cell* cell : cells) steps[cell] = {position, name.empty() ? "(empty)" : name};
    ++position;
  }
  return steps;
}

std::vector<Dimension> swept_dimensions(const Dataset& dataset) {
  std::set<Dimension> swept;
  for (const Cell* cell : dataset.cells()) {
    for (const auto& [dimension, value] : cell->identity) {
      if (as_number(value) && dataset.varies(dimension, *cell)) swept.insert(dimension);
    }
  }
  return {swept.begin(), swept.end()};
}

Dimension default_series(const Dataset& dataset, const std::set<Dimension>& taken) {
  const std::vector<const Cell*>& cells = dataset.cells();
  const auto is_free_and_varied = [&](const Dimension& dimension) {
    return !taken.contains(dimension) &&
           std::all_of(cells.begin(), cells.end(), [&](const Cell* cell) {
             return value_in(*cell, dimension) && dataset.varies(dimension, *cell);
           });
  };
  const bool is_about_the_heap = taken.contains(kHeapGrowth) || taken.contains(kHeapLimit);
  for (const Dimension& dimension :
       {is_about_the_heap ? kCollector : kPolicy, kPolicy, kCollector}) {
    if (is_free_and_varied(dimension)) return dimension;
  }

  // Workloads are better kept in panels, and numbers on an axis. After that, fewer lines win.
  std::set<std::tuple<bool, bool, std::size_t, Dimension>> candidates;
  for (const Dimension& dimension : dimensions_of(dataset)) {
    if (!is_free_and_varied(dimension)) continue;
    std::set<Value> values;
    for (const Cell* cell : cells) values.insert(*value_in(*cell, dimension));
    if (values.size() > kMostDefaultSeries) continue;
    candidates.emplace(dimension == kWorkload, as_number(*values.begin()).has_value(),
                       values.size(), dimension);
  }
  if (!candidates.empty()) return std::get<Dimension>(*candidates.begin());
  return is_about_the_heap || taken.contains(kPolicy) ? kCollector : kPolicy;
}

std::string title_of(const Dimension& dimension, Groups groups) {
  if (dimension.aspect == Aspect::kParam) return parameter_title(dimension.key, groups);
  // The ticks of durations and sizes carry their own units.
  const std::map<std::string, std::string> titles{
      {"preempt", "preemption policy"},
      {"gc", "collector"},
      {"procs", "number of Ps (processors)"},
      {"source", "version of the workload's source"},
      {"runtime", "version of the runtime"},
      {"stops", "number of requests for a stop"},
      {"gap", "twice the mean time between requests"},
      {"deadline", "time after which a stop is given up"},
      {"duration", "longest time of a run"},
      {"watch", "time over which requests are spread"},
      {"heap-limit", "largest size of the heap"},
      {"heap-growth", "heap size (multiples of the live heap)"},
      {"time-slice", "length of a time slice"},
      {"sysmon-period", "sysmon's shortest sleep"},
      {"retry-period", "time until a late P is asked again"},
      {"poll-spacing", "distance between polls (instructions)"},
      {"stack-size", "largest size of a stack"},
      {"pin", "threads bound to CPUs"},
      {"cxxflags", "compiler flags"},
      {"ldflags", "linker flags"}};
  const auto found = titles.find(dimension.name());
  return found == titles.end() ? replace_all(dimension.name(), "-", " ") : found->second;
}

std::string list_of(Strings items, std::string_view separator) {
  constexpr std::size_t kMostNamed = 10;
  if (items.size() > kMostNamed) {
    items[kMostNamed - 1] = fmt::format("{} more", items.size() - kMostNamed + 1);
    items.resize(kMostNamed);
  }
  return join(items, separator);
}

std::string describe_cell(const Dataset& dataset, const Cell& cell) {
  return dataset.label(cell, {kPolicy}) + " under " + cell.policy.name;
}

std::string describe_row(const Dataset& dataset, const Row& row) {
  return dataset.label(row, {kPolicy}) + " under " + row.cell->policy.name;
}

}  // namespace stw::lab
