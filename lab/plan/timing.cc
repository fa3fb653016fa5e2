#include "lab/plan/timing.h"

#include <algorithm>

#include "lab/analysis/cost.h"
#include "lab/plan/matrix.h"

namespace stw::lab {
namespace {

std::int64_t count_or_default(const Experiment& experiment, const char* name) {
  return single_count(experiment, name, std::get<std::int64_t>(option_named(name).fallback));
}

void leave_unset(RunRecord& request, const char* setting) {
  request.settings[setting] = std::int64_t{0};
  add_once(request.derived_settings, setting);
}

// The load keeps its parameters, such as one goroutine for each P but the requester's.
PlannedCell without_forced_stops(const Experiment& experiment, PlannedCell cell) {
  RunRecord& request = cell.request;
  // A program has no time limit by default, and one that is watched only in part may never end.
  const bool is_watched_in_part = value_of<std::int64_t>(request.settings, "watch_ns") > 0 ||
                                  value_of<std::int64_t>(request.settings, "gap_ns") > 0;
  if (is_watched_in_part && !experiment.options.contains("duration")) {
    request.settings["duration_ns"] = option_named("duration").fallback;
  }
  request.settings["stops"] = std::int64_t{0};
  request.settings["cost_time_ns"] = count_or_default(experiment, "cost-time");
  leave_unset(request, "gap_ns");
  leave_unset(request, "watch_ns");
  return cell;
}

PlannedCell baseline_of(PlannedCell cell) {
  RunRecord& request = cell.request;
  // The policy's file comes first. It is of no use here, unless it holds the collector too.
  if (request.preempt_source) cell.own_files.erase(cell.own_files.begin());
  request.preempt = kBaseline;
  request.preempt_source.reset();
  leave_unset(request, "poll_spacing");
  cell.build.instrumentation = Build{}.instrumentation;
  cell.build.poll_spacing.clear();
  cell.build.is_baseline = true;
  return cell;
}

// Their modules are still those of the ordinary runs.
TimedRound unplaced_round(const Experiment& experiment, const Plan& plan) {
  TimedRound round;
  std::map<Identity, std::size_t> positions;
  std::set<Identity> seen;
  for (const PlannedCell& cell : plan.cells) {
    if (cell.source.kind == SourceKind::kExecutable) {
      throw BadInput(fmt::format(
          "{}: {} is built already, and the baseline needs another build; give its source, or its "
          "build command to --build",
          experiment.options.at("cost").front().where, in_quotes(cell.source.file.string())));
    }
    const PlannedCell timed = without_forced_stops(experiment, cell);
    const Identity identity = identity_of(timed.request);
    if (!seen.insert(identity).second) continue;
    const auto [position, is_new] = positions.try_emplace(load_of(identity), round.size());
    if (is_new) round.push_back({baseline_of(timed)});
    round[position->second].push_back(timed);
  }
  return round;
}

// One source in one build, at every placement.
struct Placed {
  const PlannedCell* cell;
  std::vector<Module> modules = {};

  bool serves(const PlannedCell& other) const {
    return cell->build == other.build && cell->source.file == other.source.file &&
           cell->source.directory == other.source.directory;
  }
};

const Placed* find_placed(const std::vector<Placed>& all, const PlannedCell& cell) {
  const auto found = std::ranges::find_if(all, [&](const Placed& one) { return one.serves(cell); });
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

bool wants_timing(const Experiment& experiment) {
  if (std::get<bool>(single_value(experiment, "cost", false))) return true;
  for (const char* name : {"placements", "cost-time"}) {
    const auto given = experiment.options.find(name);
    if (given == experiment.options.end() || experiment.options.contains("cost")) continue;
    throw BadInput(given->second.front().where + ": this applies only with --cost");
  }
  return false;
}

std::vector<TimedRound> timed_rounds(const Experiment& experiment, const Plan& plan) {
  const TimedRound unplaced = unplaced_round(experiment, plan);
  const auto count = static_cast<std::size_t>(count_or_default(experiment, "placements"));
  std::size_t runs = plan.cells.size() * plan.runs;
  std::vector<Placed> builds;
  for (const TimedLoad& load : unplaced) {
    runs += load.size() * count;
    for (const PlannedCell& cell : load) {
      if (find_placed(builds, cell) == nullptr) builds.push_back({&cell});
    }
  }
  check_run_count(experiment, runs);
  parallel_for(builds.size(), [&](std::size_t index) {
    Placed& placed = builds[index];
    placed.modules = placed_modules(placed.cell->source, placed.cell->build, plan.seed, count);
  });

  std::vector<TimedRound> rounds(count, unplaced);
  for (std::size_t index = 0; index < count; ++index) {
    for (TimedLoad& load : rounds[index]) {
      for (PlannedCell& cell : load) {
        cell.module = find_placed(builds, cell)->modules[index];
        cell.request.placement = plan.seed + index;
      }
    }
  }
  return rounds;
}

}  // namespace stw::lab
