// What a policy's checks cost while no stop comes, against what they buy when one does.
#include "lab/report/figures.h"

namespace stw::lab {
namespace {

// Empty for a policy that is neither built in nor described by the run.
std::string instrumentation_of(const RunRecord& run) {
  if (run.preempt_source) return run.preempt_source->instrumentation;
  for (const PolicyInfo& policy : policies()) {
    if (policy.name == run.preempt) return policy.instrumentation;
  }
  return "";
}

// The run time that the row's checks add, in percent.
std::optional<double> cost_of(const Row& row, const PollCosts& costs) {
  const RunRecord& run = row.cell->first();
  // The costs were measured at the default spacing, and say nothing of another.
  if (value_of<double>(run.settings, "poll_spacing") != 0) return {};
  const auto cost = costs.find(instrumentation_of(run));
  if (cost == costs.end()) return {};
  return 100 * (cost->second.geomean - 1);
}

Plot poll_cost_plot(Groups groups, const PollCosts& costs) {
  const Grid grid(groups.size(), 3);
  Plot plot(grid.height());
  plot.policy_legend(policies_in(groups));
  grid.axis_titles(plot, "run time added by the checks", "median time-to-safepoint");

  Axis percents("%", false);
  Axis times;
  for (const Group& group : groups) {
    for (const Row& row : group.rows) {
      percents.include(*cost_of(row, costs));
      times.include(row.series().ttsp.all.percentile(0.5).value);
    }
  }
  for (std::size_t panel = 0; panel < groups.size(); ++panel) {
    for (const Row& row : groups[panel].rows) {
      const Estimate median = row.series().ttsp.all.percentile(0.5);
      plot.add({{*cost_of(row, costs), times.include(median.value)}},
               "points " + style_of(row).point(median.at_least));
    }
    grid.draw(plot, panel, groups[panel].label, percents.commands('x', grid.panel_width()), times);
  }
  return plot;
}

}  // namespace

void add_poll_cost(Figures& figures, const PollCosts& costs) {
  std::vector<Group> groups =
      filtered(figures.groups(), [&](const Row& row) { return cost_of(row, costs).has_value(); });
  figures.add_pages({"poll-cost", "The cost of polling against time-to-safepoint",
                     "Down and to the left is better. The cost is the geometric mean over the "
                     "kernels of bench/polls, against the same code with no checks, while no stop "
                     "comes. An open marker is a lower bound."},
                    groups, kPanelsPerPage,
                    [&](Groups page) { return poll_cost_plot(page, costs); });
}

}  // namespace stw::lab
