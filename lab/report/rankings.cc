// Figures with a line for each workload or place.
#include <algorithm>

#include "lab/output/holdouts.h"
#include "lab/output/summary.h"
#include "lab/report/figures.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

constexpr std::size_t kLongestLabel = 52;

double label_width(Groups groups) {
  std::size_t longest = 8;
  for (const Group& group : groups) longest = std::max(longest, display_width(group.label));
  return 24 + Plot::kCharacterWidth * static_cast<double>(std::min(longest, kLongestLabel));
}

// A marker at the median of the interval, a line over the rest, and an arrow for a lower bound.
// A row with no interval gets the reason instead.
Plot dot_plot(Groups groups, Axis axis, const std::string& axis_title,
              const std::function<std::optional<Interval>(const Row&)>& interval_of) {
  const std::vector<Shown> policies = policies_in(groups);
  const double step = groups.size() > 6 ? 7.5 : 11;
  const double band = 14 + step * static_cast<double>(policies.size());
  const double bands = band * static_cast<double>(groups.size());
  const Box box{label_width(groups), Plot::kLegendHeight, Plot::kWidth - 24,
                Plot::kLegendHeight + bands};
  Plot plot(box.bottom + 56);
  plot.policy_legend(policies);

  double top = 0;
  for (const Group& group : groups) {
    if ((&group - groups.data()) % 2 == 0) {
      plot.rectangle({8, box.top + top, box.right, box.top + top + band}, "#f5f5f5");
    }
    plot.text(box.left - 10, box.top + top + band / 2, shorten(group.label, kLongestLabel),
              "right");
    for (const Row& row : group.rows) {
      const auto slot = std::find(policies.begin(), policies.end(), row.cell->policy);
      const double y = top + 7 + step * (static_cast<double>(slot - policies.begin()) + 0.5);
      const std::optional<Interval> found = interval_of(row);
      if (!found) {
        plot.text(box.left + 8, box.top + y,
                  shorten(row.cell->policy.name, 16) + ": " + row.why_empty(),
                  "left font \"Arial,10\"", kFaintInk);
        continue;
      }
      const Interval& interval = *found;
      const double high = axis.include(interval.high.value);
      const Style style = style_of(row);
      plot.add({{axis.include(interval.low.value), y}, {high, y}}, "lines " + style.line(1.6));
      plot.add({{axis.include(interval.median.value), y}}, "points " + style.point());
      if (!interval.high.at_least) continue;
      plot.command(fmt::format(
          "set arrow from first {:e}, {} rto screen 0.022, 0 head filled size screen 0.007, 25 {}",
          high, y, style.line(1.2)));
    }
    top += band;
  }
  plot.command(axis.commands('x', box.right - box.left));
  plot.command(fmt::format("set yrange [{}:0]; unset ytics; set border 1", bands));
  plot.text((box.left + box.right) / 2, box.bottom + 40, axis_title, "center");
  plot.draw_panel(box);
  return plot;
}

const std::vector<std::pair<std::string, std::string>> kPhaseColours{
    {"marking", "#7a7a7a"},
    {"sweeping", "#a5a5a5"},
    {"otherwise stopped", "#cbcbcb"},
    {"restart", "#e9e4d4"}};

void draw_phases(Plot& plot, const Box& bar, const Row& row) {
  const PhaseTotals& totals = row.series().totals;
  const double whole = std::max(totals.pause_ns(), 1.0);
  const std::array parts{totals.ttsp_ns, totals.mark_ns, totals.sweep_ns, totals.other_ns,
                         totals.restart_ns};
  double x = bar.left;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const double width = (bar.right - bar.left) * parts[i] / whole;
    const std::string colour = i == 0 ? style_of(row).colour : kPhaseColours[i - 1].second;
    if (width > 0.3) plot.rectangle({x, bar.top, x + width, bar.bottom}, colour);
    x += width;
  }
  const double y = (bar.top + bar.bottom) / 2;
  const double mean = whole / std::max(totals.stops, 1.0);
  const double share = totals.ttsp_ns / whole;
  plot.text(bar.left - 8, y, shorten(row.cell->policy.name, 10), "right");
  plot.text(bar.right + 70, y, share < 1e-4 ? "< 0.01%" : format_percent(share), "right");
  plot.text(bar.right + 160, y,
            (row.series().timed_out > 0 ? "> " : "") + typeset(format_duration(mean)), "right");
}

Plot phases_plot(Groups groups) {
  constexpr double kStep = 17;
  constexpr double kGap = 12;
  double height = Plot::kLegendHeight + 30;
  for (const Group& group : groups) height += kStep * static_cast<double>(group.rows.size()) + kGap;
  Plot plot(height);
  auto legend = kPhaseColours;
  legend.insert(legend.begin(), {"time-to-safepoint (in the policy's colour)",
                                 style_of(groups.front().rows.front()).colour});
  plot.colour_legend(legend);

  const double left = label_width(groups) + 70;
  const double right = Plot::kWidth - 180;
  double y = Plot::kLegendHeight + 24;
  plot.text(right + 70, y - 12, "its share", "right", kFaintInk);
  plot.text(right + 160, y - 12, "mean pause", "right", kFaintInk);
  for (const Group& group : groups) {
    plot.text(12, y + kStep / 2, shorten(group.label, kLongestLabel));
    for (const Row& row : group.rows) {
      draw_phases(plot, {left, y + 2, right, y + kStep - 2}, row);
      y += kStep;
    }
    y += kGap;
  }
  plot.draw_bare();
  return plot;
}

}  // namespace

void add_overview(Figures& figures) {
  figures.add_pages(
      {"overview", "Time-to-safepoint",
       "The marker is the median of all requests or heap stops, and the line runs on to the 99th "
       "percentile. An "
       "arrow means that stops were given up at the deadline: the truth lies further right."},
      figures.groups_with_empty_rows(), 20, [](Groups groups) {
        return dot_plot(groups, Axis(), "time-to-safepoint, p50 to p99",
                        [](const Row& row) -> std::optional<Interval> {
                          const Distribution& ttsp = row.series().ttsp.all;
                          if (ttsp.size() == 0) return std::nullopt;
                          return Interval{ttsp.percentile(0.5), ttsp.percentile(0.5),
                                          ttsp.percentile(0.99)};
                        });
      });
}

void add_metrics(Figures& figures) {
  for (const std::string& name : workload_metrics(figures.dataset())) {
    std::vector<Group> groups = filtered(
        figures.cell_groups(), [&](const Row& row) { return !row.cell->metric(name).empty(); });
    const bool is_time = name.ends_with("_ns");
    const std::string title = is_time ? name.substr(0, name.size() - 3) : name;
    figures.add_pages(
        {"metric-" + name, "The workload's " + title,
         "The median over runs, with its 95% interval or, under six runs, their range."},
        groups, 20, [&](Groups page) {
          return dot_plot(page, Axis(name, is_time), title,
                          [&](const Row& row) { return median_interval(row.cell->metric(name)); });
        });
  }
}

void add_phases(Figures& figures) {
  const std::vector<Group> groups =
      filtered(figures.groups(), [](const Row& row) { return row.series().totals.stops > 0; });
  const std::size_t policies = std::max<std::size_t>(policies_in(groups).size(), 1);
  figures.add_pages(
      {"phases", "The pause, by phase",
       "Each bar is the sum of a cell's real pauses. The numbers give the share of it "
       "that was time-to-safepoint, and the mean pause." +
           figures.note_on_empty_rows()},
      groups, std::max<std::size_t>(56 / policies, 1), phases_plot);
}

void add_holdouts(Figures& figures) {
  const std::vector<RankedLoop> ranking = rank_loops(figures.dataset(), kReportedPlaces);
  if (ranking.empty()) return;
  constexpr double kStep = 40;
  constexpr double kLeft = 500;
  Plot plot(kStep * static_cast<double>(ranking.size()) + 16);
  double y = 8;
  for (const RankedLoop& ranked : ranking) {
    const Place& place = ranked.loop.main();
    const double waited_ns = ranked.loop.waited_ns;
    const double right = kLeft + 290 * waited_ns / std::max(ranking[0].loop.waited_ns, 1.0);
    plot.text(12, y + 11, shorten(describe_holdout(place.holdout), 74));
    plot.text(24, y + 27, shorten(place.source_line, 64), "left font \"Courier New,12\"",
              kFaintInk);
    plot.rectangle({kLeft, y + 8, right + 1, y + 28}, "#7a7a7a");
    plot.text(right + 8, y + 18,
              (place.timed_out > 0 ? "> " : "") + typeset(format_duration(waited_ns)));
    y += kStep;
  }
  plot.draw_bare();
  figures.add({"holdouts", "Where the world waited longest",
               "The time-to-safepoint of all late stops, summed by the loop in which the last "
               "goroutine was while it held the world up, under its heaviest line."},
              plot);
}

}  // namespace stw::lab
