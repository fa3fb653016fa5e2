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

class SweptAxis {
 public:
  SweptAxis(std::set<double> values, double pixels)
      : values_(std::move(values)),
        logarithmic_(*values_.begin() > 0 && *values_.rbegin() >= 8 * *values_.begin()),
        per_pixel_((scale(*values_.rbegin()) - scale(*values_.begin())) / (pixels - 2 * kMargin)) {}

  double shifted(double value, double pixels) const {
    return logarithmic_ ? value * std::exp(pixels * per_pixel_) : value + pixels * per_pixel_;
  }

  // Ticks are at the values that were measured, as far as there is room.
  std::string commands(const Dimension& dimension) const {
    Ticks ticks;
    for (const double value : values_) {
      const std::string label =
          typeset(format_setting(dimension.aspect == Aspect::kSetting ? dimension.key : "", value));
      const double needed = Plot::kCharacterWidth * static_cast<double>(label.size() + 2);
      if (ticks.empty() || value > shifted(ticks.back().first, needed)) {
        ticks.emplace_back(value, label);
      }
    }
    return fmt::format("{}set xrange [{:.15e}:{:.15e}]\n{}", logarithmic_ ? "set logscale x; " : "",
                       shifted(*values_.begin(), -kMargin), shifted(*values_.rbegin(), kMargin),
                       set_ticks('x', ticks));
  }

 private:
  static constexpr double kMargin = 24;

  double scale(double value) const { return logarithmic_ ? std::log(value) : value; }

  std::set<double> values_;
  bool logarithmic_;
  double per_pixel_;
};

void add_curve(Plot& plot, Axis& times, const Group& group, const Shown& policy,
               Measure Series::* measure, const std::function<double(const Row&)>& x_of) {
  const Style style = style_of(policy);
  std::vector<std::vector<double>> line;
  std::array<std::vector<std::vector<double>>, 2> markers;  // filled, open
  for (const Row& row : group.rows) {
    if (row.cell->policy != policy) continue;
    const Interval interval = (row.series().*measure).interval();
    const double x = x_of(row);
    line.push_back({x, times.include(interval.median.value)});
    plot.add({{x, times.include(interval.low.value)}, {x, times.include(interval.high.value)}},
             "lines " + style.line(1.2));
    markers[interval.median.at_least ? 1 : 0].push_back(line.back());
  }

  plot.add(line, "lines " + style.line(1.5));
  plot.add(markers[0], "points " + style.point());
  plot.add(markers[1], "points " + style.point(true));
}

Plot sweep_plot(Groups groups, const Dimension& dimension) {
  constexpr double kSpread = 4;
  const Grid grid(2 * groups.size(), 2);
  Plot plot(grid.height());
  const std::vector<Shown> policies = policies_in(groups);
  plot.policy_legend(policies);
  grid.axis_titles(plot, dimension.name(), "median");

  std::size_t panel = 0;
  for (const Group& group : groups) {
    for (const auto& [measure, title] :
         {std::pair{&Series::ttsp, "time-to-safepoint"}, {&Series::pause, "pause"}}) {
      const SweptAxis swept(positions(group, dimension), grid.panel_width());
      Axis times;
      // The curves are shifted a little, so that policies which agree do not hide each other.
      double shift = -kSpread * static_cast<double>(policies.size() - 1) / 2;
      for (const Shown& policy : policies) {
        add_curve(plot, times, group, policy, measure,
                  [&](const Row& row) { return swept.shifted(*position(row, dimension), shift); });
        shift += kSpread;
      }
      grid.draw(plot, panel++, title + (" of " + group.label), swept.commands(dimension), times);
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
    figures.add_pages({"sweep-" + dimension.name(), "Latency against " + dimension.name(),
                       "The median over runs of each run's median, with its 95% interval or, "
                       "under six runs, their range. An open marker is a lower bound. Policies are "
                       "drawn slightly apart." +
                           figures.note_on_empty_rows()},
                      groups, 4, [&](Groups page) { return sweep_plot(page, dimension); });
  }
}

}  // namespace stw::lab
