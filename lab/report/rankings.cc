// Figures with a line for each workload or place.
#include <algorithm>

#include "lab/output/holdouts.h"
#include "lab/output/summary.h"
#include "lab/report/axis.h"
#include "lab/report/figures.h"

namespace stw::lab {
namespace {

constexpr double kEdge = 10;

// The width of a column for the groups' labels, or 0 if they must go above their groups.
double label_column(const Plot& plot, Groups groups) {
  double widest = 40;
  for (const Group& group : groups) widest = std::max(widest, text_width(group.label));
  return widest > 0.24 * plot.width() ? 0 : widest + 2 * kEdge;
}

// Returns where the group's own lines begin.
double draw_label(Plot& plot, const Group& group, double column, double top) {
  if (column > 0) {
    plot.text(kEdge, top + kLineHeight / 2, group.label);
    return top;
  }
  for (const std::string& line : wrapped(group.label, plot.width() - 2 * kEdge, 3)) {
    plot.text(kEdge, top + kLineHeight / 2, line);
    top += kLineHeight;
  }
  return top + 2;
}

void draw_interval(Plot& plot, const Axis& axis, const Interval& interval, const Entry& entry,
                   double y) {
  const Style style = style_of(entry.shown);
  const double high = axis.place(interval.high.value);
  plot.add({{axis.place(interval.low.value), y}, {high, y}}, "lines " + style.line(1.6));
  add_marker(plot, axis.place(interval.median.value), y, entry, interval.median.at_least);
  if (!interval.high.at_least) return;
  plot.command(fmt::format(
      "set arrow from first {:e}, {} rto screen px(18), 0 head filled size screen px(6), 25 {}",
      high, y, style.line(1.2)));
}

// A marker at the median of the interval, a line over the rest, and an arrow for a lower bound.
// A row with no interval gets the reason instead.
void draw_dots(Plot& plot, Groups groups, const Quantity& quantity) {
  Axis axis(quantity.unit, quantity.scale);
  bool has_lower_bounds = false;
  for (const Group& group : groups) {
    for (const Entry& entry : group.entries) {
      const std::optional<Interval> interval = quantity.of(entry);
      if (interval) axis.include(*interval);
      has_lower_bounds |= interval && interval->median.at_least;
    }
  }
  add_legend(plot, groups, has_lower_bounds);

  const double column = label_column(plot, groups);
  Box box{std::max(column, 2 * kEdge), plot.height(), plot.width() - 26, plot.height()};
  for (const Group& group : groups) {
    double y = draw_label(plot, group, column, box.bottom + 5);
    for (const Entry& entry : group.entries) {
      const std::optional<Interval> interval = quantity.of(entry);
      const double step = interval && !is_oversubscribed(*entry.cell) ? 10 : 15;
      if (interval) {
        draw_interval(plot, axis, *interval, entry, y + step / 2);
      } else {
        plot.text(box.left + 8, y + step / 2,
                  fitted(entry.shown.name + ": " + entry.why_empty(), plot.width() - box.left - 12),
                  "left", kFaintInk);
      }
      y += step;
    }
    const double bottom = std::max(y + 5, box.bottom + kLineHeight + 10);
    if ((&group - groups.data()) % 2 == 0) {
      plot.rectangle({4, box.bottom, plot.width() - 4, bottom}, "#f5f5f5");
    }
    box.bottom = bottom;
  }
  plot.extend_to(box.bottom + 28);
  plot.axis_title((box.left + box.right) / 2, axis.title(quantity.title));
  plot.command(axis.commands('x', box.right - box.left));
  plot.command(fmt::format("set yrange [{}:{}]; unset ytics; set border 1", box.bottom, box.top));
  plot.draw_panel(box);
}

void add_dots(Figures& figures, const std::string& name, const std::string& title,
              const Quantity& quantity) {
  figures.add_pages(
      {name, title, quantity.method},
      figures.groups(RowsOf::kCells, [&](const Row& row) { return quantity.has(row); }),
      [&](Plot& plot, Groups page) { draw_dots(plot, page, quantity); });
}

const std::vector<LegendEntry> kPhases{{"time-to-safepoint", "", "#d55e00"},
                                       {"marking", "", "#6f6f6f"},
                                       {"sweeping", "", "#a0a0a0"},
                                       {"otherwise stopped", "", "#cbcbcb"},
                                       {"restart", "", "#e9e4d4"}};
constexpr double kShareColumn = 62;
constexpr double kMeanColumn = 78;

void draw_phase_bar(Plot& plot, const Box& bar, const Entry& entry) {
  const PhaseTotals& totals = entry.series().totals;
  const double whole = std::max(totals.pause_ns(), 1.0);
  const std::array parts{totals.ttsp_ns, totals.mark_ns, totals.sweep_ns, totals.other_ns,
                         totals.restart_ns};
  double x = bar.left;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const double width = (bar.right - bar.left) * parts[i] / whole;
    if (width > 0.3) plot.rectangle({x, bar.top, x + width, bar.bottom}, kPhases[i].colour);
    x += width;
  }
  const double y = (bar.top + bar.bottom) / 2;
  const double mean = whole / std::max(totals.stops, 1.0);
  const double share = totals.ttsp_ns / whole;
  plot.text(bar.right + kShareColumn, y, share < 1e-3 ? "< 0.1%" : format_percent(share), "right");
  plot.text(bar.right + kShareColumn + kMeanColumn, y,
            (entry.series().timed_out > 0 ? "> " : "") + typeset(format_duration(mean)), "right");
  if (is_oversubscribed(*entry.cell)) plot.marker(bar.right + 10, y, kRing);
}

void draw_phases(Plot& plot, Groups groups) {
  constexpr double kStep = 17;
  std::vector<LegendEntry> legend = kPhases;
  if (any_entry(groups, [](const Entry& entry) { return is_oversubscribed(*entry.cell); })) {
    legend.push_back(kOversubscribed);
  }
  plot.legend(legend);

  double names = 0;
  for (const Shown& series : series_in(groups)) names = std::max(names, text_width(series.name));
  names = std::min(names, 0.3 * plot.width());
  const double column = plot.width() < Sheet{}.width ? 0 : label_column(plot, groups);
  const double left = std::max(column, 2 * kEdge) + names + 8;
  const double right = plot.width() - kEdge - kShareColumn - kMeanColumn;
  double y = plot.height() + kLineHeight + 4;
  plot.text((left + right) / 2 - 12, y - 12, "shares of the pause", "center", kFaintInk);
  plot.text(right + kShareColumn, y - 12, "waiting", "right", kFaintInk);
  plot.text(right + kShareColumn + kMeanColumn, y - 12, "mean pause", "right", kFaintInk);
  for (const Group& group : groups) {
    y = draw_label(plot, group, column, y);
    for (const Entry& entry : group.entries) {
      plot.text(left - 8, y + kStep / 2, fitted(entry.shown.name, names), "right");
      draw_phase_bar(plot, {left, y + 2, right, y + kStep - 2}, entry);
      y += kStep;
    }
    y += 10;
  }
  plot.extend_to(y);
  plot.draw_bare();
}

bool was_oversubscribed(const Dataset& dataset, const RankedLoop& ranked) {
  const std::vector<Row> rows = dataset.rows();
  return std::any_of(rows.begin(), rows.end(), [&](const Row& row) {
    return row.cell->first().workload == ranked.workload && is_oversubscribed(*row.cell) &&
           row.series().places.contains(ranked.loop.lines.front().first);
  });
}

}  // namespace

void add_overview(Figures& figures) {
  const Quantity quantity{.title = "time-to-safepoint, from the median to the 99th percentile",
                          .of = [](const Row& row) -> std::optional<Interval> {
                            const Distribution& ttsp = row.series().ttsp.all;
                            if (ttsp.size() == 0) return std::nullopt;
                            return Interval{ttsp.percentile(0.5), ttsp.percentile(0.5),
                                            ttsp.percentile(0.99)};
                          }};
  figures.add_pages(
      {"overview", "Time-to-safepoint",
       "The marker is the median of all requests or heap stops, and the line runs on to the 99th "
       "percentile, which under 100 stops is the maximum. An arrow means that stops were given up "
       "at the deadline: the truth lies "
       "further right."},
      figures.groups(RowsOf::kStopsOrNone),
      [&](Plot& plot, Groups page) { draw_dots(plot, page, quantity); });
}

void add_metrics(Figures& figures) {
  for (const std::string& name : workload_metrics(figures.dataset())) {
    const Quantity quantity = metric_quantity(name);
    add_dots(figures, "metric-" + name, "The workload's " + quantity.title, quantity);
  }
}

void add_slowdowns(Figures& figures) {
  add_dots(figures, "slowdown", "What the checks cost", figures.quantities()["slowdown"]);
}

void add_phases(Figures& figures) {
  figures.add_pages(
      {"phases", "The pause, by phase",
       "Each bar is the sum of a cell's real pauses. The numbers give the share of it "
       "that was time-to-safepoint, and the mean pause." +
           figures.note_on_empty_rows()},
      figures.groups(RowsOf::kStops, [](const Row& row) { return row.series().totals.stops > 0; }),
      draw_phases);
}

void add_holdouts(Figures& figures) {
  const std::vector<RankedLoop> ranking = rank_loops(figures.dataset(), kReportedPlaces);
  if (ranking.empty()) return;
  constexpr double kCodeWidth = 7.3;
  Plot plot(figures.sheet());
  const bool is_narrow = figures.sheet().is_narrow();
  const double left = is_narrow ? 22 : 0.56 * plot.width();
  const double longest_bar = plot.width() - left - 100;
  const double room = (is_narrow ? plot.width() : left) - 30;

  bool has_rings = false;
  for (const RankedLoop& ranked : ranking) {
    const Place& place = ranked.loop.main();
    double y = plot.height() + 16;
    for (const std::string& line : wrapped(describe_holdout(place.holdout), room, 3)) {
      plot.text(kEdge, y, line);
      y += kLineHeight;
    }
    if (!place.source_line.empty()) {
      plot.text(22, y, fitted(place.source_line, room * kCharacterWidth / kCodeWidth),
                "left font \"Courier New,12\"", kFaintInk);
      y += kLineHeight;
    }
    const double bar_y = is_narrow ? y + 1 : plot.height() + 16;
    const double waited_ns = ranked.loop.waited_ns;
    const double right = left + longest_bar * waited_ns / std::max(ranking[0].loop.waited_ns, 1.0);
    const std::string time =
        (place.timed_out > 0 ? "> " : "") + typeset(format_duration(waited_ns));
    plot.rectangle({left, bar_y - 7, right + 1, bar_y + 7}, "#7a7a7a");
    plot.text(right + 8, bar_y, time);
    if (was_oversubscribed(figures.dataset(), ranked)) {
      plot.marker(right + 22 + text_width(time), bar_y, kRing);
      has_rings = true;
    }
    plot.extend_to(std::max(y - 6, bar_y + 9));
  }
  plot.extend_to(plot.height() + 6);
  plot.axis_title(left + longest_bar / 2, "time for which stops waited there");
  if (has_rings) plot.legend({kOversubscribed});
  plot.draw_bare();
  figures.add({"holdouts", "Where the world waited longest",
               "The time-to-safepoint of all late stops, summed by the loop in which the last "
               "goroutine was while it held the world up, under its heaviest line."},
              plot);
}

}  // namespace stw::lab
