// Figures with a curve for each series, and a panel for each workload.
#include <algorithm>
#include <cmath>

#include "lab/report/figures.h"
#include "lab/report/grid.h"

namespace stw::lab {
namespace {

Strings labels_of(Groups groups) {
  Strings labels;
  for (const Group& group : groups) labels.push_back(group.label);
  return labels;
}

// The x of a percentile p is 1 / (1 - p). The last sample of n is at n, past which n samples
// can say nothing.
void add_percentile_curve(Plot& plot, const Axis& times, const Distribution& samples,
                          const Entry& entry) {
  const double last = std::max(static_cast<double>(samples.size()), 2.0);
  const int steps = static_cast<int>(std::ceil(std::log10(last) * 24));
  Points measured;
  Points bounded;
  for (int step = 0; step <= steps; ++step) {
    const double x = std::pow(last, static_cast<double>(step) / steps);
    const Estimate time = samples.percentile(step == steps ? 1 : 1 - 1 / x);
    if (time.at_least && bounded.empty() && !measured.empty()) bounded.push_back(measured.back());
    (time.at_least ? bounded : measured).push_back({x, times.place(time.value)});
  }
  plot.add(measured, "lines " + style_of(entry.shown).line(1.7));
  plot.add(bounded, "lines dt 2 " + style_of(entry.shown).line(1.7));
  const std::vector<double>& end = (bounded.empty() ? measured : bounded).back();
  add_marker(plot, end[0], end[1], entry, !bounded.empty());
}

std::string percentile_axis(std::size_t most_samples, double pixels) {
  const double end = std::max(static_cast<double>(most_samples), 10.0) * 1.4;
  const int stride = static_cast<int>(std::ceil(55 * std::log10(end) / pixels));
  Ticks ticks{{2, "50%"}};
  for (int nines = stride; std::pow(10, nines) <= end; nines += stride) {
    const double x = std::pow(10, nines);
    ticks.emplace_back(x, fmt::format("{:.{}f}%", 100 - 100 / x, std::max(nines - 2, 0)));
  }
  return fmt::format("set logscale x; set xrange [1:{}]\n{}", end, set_ticks('x', ticks));
}

void draw_percentiles(Plot& plot, Groups groups, Measure Series::* measure,
                      const std::string& title) {
  Axis times;
  std::size_t most_samples = 0;
  for (const Group& group : groups) {
    for (const Entry& entry : group.entries) {
      const Distribution& samples = (entry.series().*measure).all;
      times.include(samples.percentile(0).value);
      times.include(samples.percentile(1).value);
      most_samples = std::max(most_samples, samples.size());
    }
  }
  add_legend(plot, groups,
             any_entry(groups, [](const Entry& entry) { return entry.series().timed_out > 0; }));
  Grid grid(plot, labels_of(groups), 3);
  for (const Group& group : groups) {
    for (const Entry& entry : group.entries) {
      add_percentile_curve(plot, times, (entry.series().*measure).all, entry);
    }
    grid.draw(percentile_axis(most_samples, grid.panel_width()), "percentile of the stops", times,
              title);
  }
}

void draw_utilisation(Plot& plot, Groups groups) {
  Axis shares("%", Scale::kLinear);
  shares.include(100);
  Axis windows;
  windows.include(static_cast<double>(utilisation_windows().front()));
  for (const Group& group : groups) {
    for (const Entry& entry : group.entries) {
      const std::size_t longest = entry.cell->utilisation.size() - 1;
      windows.include(static_cast<double>(utilisation_windows()[longest]));
    }
  }
  add_legend(plot, groups, false);
  Grid grid(plot, labels_of(groups), 3);
  for (const Group& group : groups) {
    for (const Entry& entry : group.entries) {
      Points curve;
      for (const double share : entry.cell->utilisation) {
        const auto window = static_cast<double>(utilisation_windows()[curve.size()]);
        curve.push_back({window, 100 * share});
      }
      plot.add(curve, "lines " + style_of(entry.shown).line(1.7));
      add_marker(plot, curve.back()[0], curve.back()[1], entry, false);
    }
    grid.draw(windows.commands('x', grid.panel_width()), "length of the window", shares,
              "minimum mutator utilisation");
  }
}

}  // namespace

void add_percentiles(Figures& figures) {
  const std::vector<Group> groups = figures.groups(RowsOf::kStops);
  const auto add = [&](const char* name, Measure Series::* measure, const std::string& title) {
    figures.add_pages(
        {name, "Percentiles of the " + title,
         "All requests or heap stops of a cell, pooled. A curve ends at its maximum. A dashed line "
         "and an open marker are lower bounds, from stops that timed out." +
             figures.note_on_empty_rows()},
        groups, [&](Plot& plot, Groups page) { draw_percentiles(plot, page, measure, title); });
  };
  add("percentiles", &Series::ttsp, "time-to-safepoint");
  add("pause-percentiles", &Series::pause, "pause");
}

void add_utilisation(Figures& figures) {
  const std::vector<Group> groups =
      figures.groups(RowsOf::kCells, [](const Row& row) { return !row.cell->utilisation.empty(); });
  figures.add_pages(
      {"utilisation", "Minimum mutator utilisation",
       "The least share of the Ps' time that the program got in any window of this "
       "length, in any run. A pause takes every P, from request to restart; an "
       "assist or another stall takes one. Forced stops count, so their gap matters."},
      groups, draw_utilisation);
}

}  // namespace stw::lab
