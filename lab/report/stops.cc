// The longest stops, as timelines.
#include <algorithm>

#include "lab/output/scene.h"
#include "lab/report/figures.h"

namespace stw::lab {
namespace {

constexpr std::size_t kMostTimelines = 3;
// Indexed by Doing. No policy has any of these colours, so that the two are not confused.
constexpr std::array kColours{"#99bb77", "#882255", "#d4d4d4", "#ddcc77", "#332288", "#f3f3f3"};

Plot timeline_plot(const StopRecord& stop) {
  constexpr double kStep = 26;
  const std::vector<Lane> lanes = lanes_of(stop, 32);
  const Box box{170, Plot::kLegendHeight, Plot::kWidth - 150,
                Plot::kLegendHeight + kStep * static_cast<double>(lanes.size()) + 4};
  Plot plot(box.bottom + 56);

  std::set<Doing> seen;
  double y = box.top;
  for (const Lane& lane : lanes) {
    plot.text(box.left - 10, y + kStep / 2, lane.name, "right");
    plot.text(box.right + 6, y + kStep / 2, typeset(lane.remark), "left", kFaintInk);
    for (const Span& span : lane.spans) {
      seen.insert(span.doing);
      plot.command(fmt::format(
          "set object rectangle from {:e}, {} to {:e}, {} front fc rgb \"{}\" fs solid 1 noborder",
          static_cast<double>(span.from_ns), y + 4, static_cast<double>(span.to_ns), y + kStep - 4,
          kColours[static_cast<std::size_t>(span.doing)]));
    }
    y += kStep;
  }
  std::vector<std::pair<std::string, std::string>> legend;
  for (const Doing doing : seen) {
    const auto index = static_cast<std::size_t>(doing);
    legend.emplace_back(kDoingNames[index], kColours[index]);
  }
  plot.colour_legend(legend);

  Axis times("_ns", false);
  times.include(static_cast<double>(stop.pause_ns));
  plot.command(times.commands('x', box.right - box.left));
  plot.command(fmt::format("set xrange [0:]; set yrange [{}:{}]; unset ytics; set border 1",
                           box.bottom, box.top));
  plot.text((box.left + box.right) / 2, box.bottom + 40, "time since the request", "center");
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
                 fmt::format("{} under {}: {}.", figures.dataset().label(row, {kPolicy}),
                             row.cell->policy.name, describe_stop(stop))},
                timeline_plot(stop));
  }
}

}  // namespace stw::lab
