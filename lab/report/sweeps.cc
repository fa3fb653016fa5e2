// A figure for each number that the experiment varied.
#include <algorithm>
#include <cmath>

#include "lab/report/figures.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

std::optional<double> position(const Row& row, const Dimension& dimension) {
  const auto found = row.cell->identity.find(dimension);
  return found == row.cell->identity.end() ? std::nullopt : as_number(found->second);
}

std::set<double> positions(const Group& group, const Dimension& dimension) {
  std::set<double> all;
  for (const Row& row : group.rows) all.insert(*position(row, dimension));
  return all;
}

// Ticks at the values that were measured, as far as there is room.
std::string swept_axis(const std::set<double>& values, const Dimension& dimension, double pixels) {
  const bool logarithmic = *values.begin() > 0 && *values.rbegin() >= 8 * *values.begin();
  const auto scale = [&](double value) { return logarithmic ? std::log(value) : value; };
  const auto unscale = [&](double value) { return logarithmic ? std::exp(value) : value; };
  const double low = scale(*values.begin());
  const double span = scale(*values.rbegin()) - low;
  Ticks ticks;
  for (const double value : values) {
    const std::string label =
        typeset(format_setting(dimension.aspect == Aspect::kSetting ? dimension.key : "", value));
    const double needed = Plot::kCharacterWidth * static_cast<double>(label.size() + 2);
    if (ticks.empty() || (scale(value) - scale(ticks.back().first)) / span * pixels > needed) {
      ticks.emplace_back(value, label);
    }
  }
  return fmt::format("{}set xrange [{:e}:{:e}]\n{}", logarithmic ? "set logscale x; " : "",
                     unscale(low - 0.05 * span), unscale(low + 1.05 * span), set_ticks('x', ticks));
}

void add_curve(Plot& plot, Axis& times, const Group& group, const std::string& policy,
               const Dimension& dimension, Measure Series::*measure) {
  std::vector<std::vector<double>> line;
  std::vector<std::vector<double>> bars;
  std::array<std::vector<std::vector<double>>, 2> markers;  // filled, open
  for (const Row& row : group.rows) {
    if (row.cell->first().preempt != policy) continue;
    const Interval interval = median_interval((row.series().*measure).run_p50);
    const double x = *position(row, dimension);
    line.push_back({x, times.include(interval.median.value)});
    bars.push_back(
        {x, line.back()[1], times.include(interval.low.value), times.include(interval.high.value)});
    markers[interval.median.at_least ? 1 : 0].push_back(line.back());
  }
  const Style style = style_of(policy);
  plot.add(line, "lines " + style.line(1.5));
  plot.add(bars, "yerrorbars pt -1 " + style.line(1.1));
  plot.add(markers[0], "points " + style.point());
  plot.add(markers[1], "points " + style.point(true));
}

Plot sweep_plot(Groups groups, const Dimension& dimension) {
  const Grid grid(2 * groups.size(), 2);
  Plot plot(grid.height());
  const Strings policies = policies_in(groups);
  plot.policy_legend(policies);
  grid.axis_titles(plot, dimension.name(), "median");

  std::size_t panel = 0;
  for (const Group& group : groups) {
    for (const auto& [measure, title] :
         {std::pair{&Series::ttsp, "time-to-safepoint"}, {&Series::pause, "pause"}}) {
      Axis times;
      for (const std::string& policy : policies) {
        add_curve(plot, times, group, policy, dimension, measure);
      }
      const Box box = grid.box(panel);
      plot.command(swept_axis(positions(group, dimension), dimension, box.right - box.left));
      plot.command(times.commands('y', box.bottom - box.top));
      grid.title(plot, panel++, title + (" of " + group.label));
      plot.draw_panel(box);
    }
  }
  return plot;
}

}  // namespace

void add_sweeps(Figures& figures) {
  std::set<Dimension> swept;
  for (const Cell* cell : figures.dataset().cells()) {
    for (const auto& [dimension, value] : cell->identity) {
      if (as_number(value) && figures.dataset().varies(dimension, *cell)) swept.insert(dimension);
    }
  }
  for (const Dimension& dimension : swept) {
    std::vector<Group> groups = filtered(figures.groups({dimension}), [&](const Row& row) {
      return position(row, dimension).has_value();
    });
    std::erase_if(groups, [&](const Group& g) { return positions(g, dimension).size() < 2; });
    figures.add_pages({"sweep-" + dimension.name(), "Against " + dimension.name(),
                       "The median over runs of each run's median, with its 95% interval or, "
                       "under six runs, their range. An open marker is a lower bound."},
                      groups, 4, [&](Groups page) { return sweep_plot(page, dimension); });
  }
}

}  // namespace stw::lab
