// Figures with a curve for each policy, and a panel for each workload.
#include <algorithm>
#include <cmath>

#include "lab/report/figures.h"

namespace stw::lab {
namespace {

using Points = std::vector<std::vector<double>>;

// The x of a percentile p is 1 / (1 - p). The last sample of n is at n, past which n samples
// can say nothing.
void add_percentile_curve(Plot& plot, Axis& times, const Distribution& samples,
                          const Style& style) {
  const double last = std::max(static_cast<double>(samples.size()), 2.0);
  const int steps = static_cast<int>(std::ceil(std::log10(last) * 24));
  Points measured;
  Points bounded;
  for (int step = 0; step <= steps; ++step) {
    const double x = std::pow(last, static_cast<double>(step) / steps);
    const Estimate time = samples.percentile(step == steps ? 1 : 1 - 1 / x);
    if (time.at_least && bounded.empty() && !measured.empty()) bounded.push_back(measured.back());
    (time.at_least ? bounded : measured).push_back({x, times.include(time.value)});
  }
  plot.add(measured, "lines " + style.line(1.7));
  plot.add(bounded, "lines dt 2 " + style.line(1.7));
  plot.add({(bounded.empty() ? measured : bounded).back()},
           "points " + style.point(!bounded.empty()));
}

std::string percentile_axis(std::size_t most_samples, double pixels) {
  const double end = std::max(static_cast<double>(most_samples), 10.0) * 1.4;
  const int stride = pixels / std::log10(end) < 55 ? 2 : 1;
  Ticks ticks{{2, "50%"}};
  for (int nines = stride; std::pow(10, nines) <= end; nines += stride) {
    const double x = std::pow(10, nines);
    ticks.emplace_back(x, fmt::format("{:.{}f}%", 100 - 100 / x, std::max(nines - 2, 0)));
  }
  return fmt::format("set logscale x; set xrange [1:{}]\n{}", end, set_ticks('x', ticks));
}

Plot percentiles_plot(Groups groups, Measure Series::* measure, const std::string& title) {
  const Grid grid(groups.size(), 3);
  Plot plot(grid.height());
  plot.policy_legend(policies_in(groups));
  grid.axis_titles(plot, "percentile", title);

  Axis times;
  std::size_t most_samples = 0;
  for (const Group& group : groups) {
    for (const Row& row : group.rows) {
      const Distribution& samples = (row.series().*measure).all;
      times.include(samples.percentile(0).value);
      times.include(samples.percentile(1).value);
      most_samples = std::max(most_samples, samples.size());
    }
  }
  for (std::size_t panel = 0; panel < groups.size(); ++panel) {
    for (const Row& row : groups[panel].rows) {
      add_percentile_curve(plot, times, (row.series().*measure).all, style_of(row));
    }
    grid.draw(plot, panel, groups[panel].label, percentile_axis(most_samples, grid.panel_width()),
              times);
  }
  return plot;
}

Plot utilisation_plot(Groups groups) {
  const Grid grid(groups.size(), 3);
  Plot plot(grid.height());
  plot.policy_legend(policies_in(groups));
  grid.axis_titles(plot, "window", "minimum mutator utilisation");

  Axis shares("%", false);
  shares.include(100);
  Axis windows;
  windows.include(2e3);
  for (const Group& group : groups) {
    for (const Row& row : group.rows) {
      windows.include(static_cast<double>(utilisation_windows()[row.cell->utilisation.size() - 1]));
    }
  }
  for (std::size_t panel = 0; panel < groups.size(); ++panel) {
    for (const Row& row : groups[panel].rows) {
      Points curve;
      for (const double share : row.cell->utilisation) {
        const auto window = static_cast<double>(utilisation_windows()[curve.size()]);
        curve.push_back({window, 100 * share});
      }
      plot.add(curve, "lines " + style_of(row).line(1.7));
      plot.add({curve.back()}, "points " + style_of(row).point());
    }
    grid.draw(plot, panel, groups[panel].label, windows.commands('x', grid.panel_width()), shares);
  }
  return plot;
}

}  // namespace

void add_percentiles(Figures& figures) {
  const std::vector<Group> groups = figures.groups();
  const auto add = [&](const char* name, Measure Series::* measure, const std::string& title) {
    figures.add_pages(
        {name, "Percentiles of the " + title,
         "All requests or heap stops of a cell, pooled. A curve ends at its maximum. A dashed line "
         "and an open marker are lower bounds, from stops that timed out." +
             figures.note_on_empty_rows()},
        groups, kPanelsPerPage,
        [&](Groups page) { return percentiles_plot(page, measure, title); });
  };
  add("percentiles", &Series::ttsp, "time-to-safepoint");
  add("pause-percentiles", &Series::pause, "pause");
}

void add_utilisation(Figures& figures) {
  std::vector<Group> groups = filtered(
      figures.cell_groups(), [](const Row& row) { return !row.cell->utilisation.empty(); });
  figures.add_pages(
      {"utilisation", "Minimum mutator utilisation",
       "The least share of the Ps' time that the program got in any window of this "
       "length, in any run. A pause takes every P, from request to restart; an "
       "assist or another stall takes one. Forced stops count, so their gap matters."},
      groups, kPanelsPerPage, utilisation_plot);
}

}  // namespace stw::lab
