// The charts that results get without being asked for.
#include <algorithm>

#include "lab/analysis/cost.h"
#include "lab/report/chart.h"

namespace stw::lab {
namespace {

std::string note_on_unfinished(const Figures& figures) {
  Strings cells;
  for (const Row& row : rows_for_cells(figures.dataset())) {
    if (!figures.quantities()["wall"].has(row)) cells.push_back(figures.dataset().label(*row.cell));
  }
  return cells.empty() ? "" : "A run did not finish in " + list_of(cells, "; ") + ".";
}

}  // namespace

void add_sweeps(Figures& figures) {
  const Quantities& quantities = figures.quantities();
  for (const Dimension& dimension : swept_dimensions(figures.dataset())) {
    add_chart(figures, {"sweep-" + dimension.name(), "Latency against " + dimension.name(), ""},
              {dimension, {quantities["ttsp"], quantities["pause"]}, true});
  }
}

void add_heap_charts(Figures& figures) {
  const Quantities& quantities = figures.quantities();
  const std::vector times{quantities["wall"], quantities["cpu"]};
  const std::vector overheads{quantities["wall-overhead"], quantities["cpu-overhead"]};
  const std::string note = note_on_unfinished(figures);

  bool has_sweep = false;
  for (const Dimension& heap : {kHeapGrowth, kHeapLimit}) {
    const std::string name = heap.name();
    const std::string words = replace_all(name, "-", " ");
    has_sweep |=
        add_chart(figures, {"time-by-" + name, "Time against " + words, note}, {heap, times, true});
    add_chart(figures, {"overhead-by-" + name, "Lower-bound overhead against " + words, note},
              {heap, overheads, true});
  }
  const Dataset& dataset = figures.dataset();
  if (!has_sweep && !dataset.varies(kCollector, *dataset.cells().front())) return;
  add_chart(figures, {"time-by-memory", "Time against the memory that was used", note},
            {quantities["memory"], times, true});
  if (has_sweep) return;
  add_chart(figures, {"overhead-by-memory", "Lower-bound overhead against memory", note},
            {quantities["memory"], overheads, true});
}

void add_cost_chart(Figures& figures) {
  const Dataset& dataset = figures.dataset();
  Strings missing;
  Strings waiting;
  for (const Cost& cost : costs(dataset)) {
    const std::string name = describe_cell(dataset, cost.named());
    if (!cost.slowdown) missing.push_back(fmt::format("{} ({})", name, cost.problem));
    if (cost.includes_waiting()) waiting.push_back(name);
  }
  std::string caption = "Down and to the left is better.";
  if (!missing.empty()) caption += " There is no slowdown for " + list_of(missing, "; ") + ".";
  if (!waiting.empty()) {
    caption += " The slowdown includes waits for safepoints in " + list_of(waiting, "; ") + ".";
  }
  add_chart(figures, {"cost", "What the checks cost, against what they buy", caption},
            {figures.quantities()["slowdown"], {figures.quantities()["ttsp"]}});
}

}  // namespace stw::lab
