// The longest stops, as timelines.
#include <algorithm>

#include "lab/report/axis.h"
#include "lab/report/figures.h"
#include "lab/report/lanes.h"

namespace stw::lab {
namespace {

constexpr std::size_t kMostTimelines = 3;

void add_lane_legend(Plot& plot, const std::vector<Lane>& lanes, bool oversubscribed) {
  std::set<std::size_t> seen;
  for (const Lane& lane : lanes) {
    for (const Span& span : lane.spans) seen.insert(static_cast<std::size_t>(span.doing));
  }
  std::vector<LegendEntry> legend;
  legend.reserve(seen.size() + 1);
  for (const std::size_t doing : seen)
    legend.push_back({kDoingNames[doing], "", kDoingColours[doing]});
  if (oversubscribed) legend.push_back(kOversubscribed);
  plot.legend(legend);
}

Plot timeline_plot(const Sheet& sheet, const StopRecord& stop, const Cell& cell) {
  const bool is_narrow = sheet.is_narrow();
  const double step = is_narrow ? 31 : 26;
  const std::vector<Lane> lanes = lanes_of(stop, kMostLanes, cell.first().program);
  Plot plot(sheet);
  add_lane_legend(plot, lanes, is_oversubscribed(cell));
  const Box box{is_narrow ? 16.0 : 180.0, plot.height(), plot.width() - (is_narrow ? 20 : 150),
                plot.height() + step * static_cast<double>(lanes.size()) + 4};

  double y = box.top;
  for (const Lane& lane : lanes) {
    if (is_narrow) {
      plot.text(box.left, y + 10, lane.name);
      plot.text(box.right, y + 10, typeset(lane.remark), "right", kFaintInk);
    } else {
      plot.text(box.left - 10, y + step / 2, lane.name, "right");
      plot.text(box.right + 6, y + step / 2, typeset(lane.remark), "left", kFaintInk);
    }
    for (const Span& span : lane.spans) {
      plot.command(fmt::format(
          "set object rectangle from {:e}, {} to {:e}, {} front fc rgb \"{}\" fs solid 1 noborder",
          static_cast<double>(span.from_ns), y + (is_narrow ? 19 : 4),
          static_cast<double>(span.to_ns), y + (is_narrow ? step : step - 4),
          kDoingColours[static_cast<std::size_t>(span.doing)]));
    }
    y += step;
  }

  Axis times("_ns", Scale::kLinear);
  times.include(static_cast<double>(stop.pause_ns));
  plot.command(times.commands('x', box.right - box.left));
  plot.command(fmt::format("set xrange [0:]; set yrange [{}:{}]; unset ytics; set border 1",
                           box.bottom, box.top));
  plot.extend_to(box.bottom + 28);
  plot.axis_title((box.left + box.right) / 2, "time since the request");
  plot.draw_panel(box);
  return plot;
}

}  // namespace

void add_timelines(Figures& figures) {
  std::vector<Row> rows = figures.dataset().rows();
  std::erase_if(rows, [](const Row& row) { return row.series().worst.ps.empty(); });
  std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return a.series().worst.pause_ns > b.series().worst.pause_ns;
  });
  Strings shown;
  for (const Row& row : rows) {
    const RunRecord& run = row.cell->first();
    if (shown.size() == kMostTimelines || contains(shown, run.workload)) continue;
    shown.push_back(run.workload);
    const StopRecord& stop = row.series().worst;
    figures.add({shown.size() == 1 ? "timeline" : fmt::format("timeline-{}", shown.size()),
                 "The longest stop of " + run.workload,
                 fmt::format("{}: {}.", describe_row(figures.dataset(), row), describe_stop(stop))},
                timeline_plot(figures.sheet(), stop, *row.cell));
  }
}

}  // namespace stw::lab
