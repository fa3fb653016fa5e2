#include <algorithm>

#include "lab/analysis/cost.h"
#include "lab/output/holdouts.h"
#include "lab/output/summary.h"
#include "lab/support/units.h"
#include "lab/watch/wording.h"

namespace stw::lab {
namespace {

void add_row_caveats(Strings& notes, const Row& row) {
  const Series& series = row.series();
  if (series.size() == 0) return;
  if (row.kind == StopKind::kForcedFinish) {
    add_once(notes,
             "forced-finish: the stop that ends a forced collection's marking. It follows the "
             "first, and so comes at no random moment.");
  }
  if (row.kind == StopKind::kHeapFinish) {
    add_once(notes, "heap-finish: the stop that ends the marking which a heap stop began.");
  }
  if (row.cell->stalls_matter()) {
    add_once(
        notes,
        is_watched(row.cell->first())
            ? kWatchedStallNote
            : "stalled: the share of the run in which a goroutine was marking, sweeping or waiting "
              "for memory, in place of its own work.");
  }
  if (series.timed_out > 0) {
    add_once(notes,
             "> marks a lower bound: a stop was given up at its deadline. A request that shared it "
             "has a shorter bound.");
  }
  if (series.size() < kSamplesForP99 && !series.ttsp.all.percentile(0.5).at_least) {
    add_once(notes, fmt::format("* Too few stops for a p99, which needs {}: this is the maximum.",
                                kSamplesForP99));
  }
  if (const std::size_t runs = series.ttsp.run_p50.size(); runs > 1 && runs < kRunsForInterval) {
    add_once(notes,
             fmt::format("† A 95% interval needs {} runs. The range of {} has {} confidence.",
                         kRunsForInterval, runs,
                         format_percent(median_interval(series.ttsp.run_p50).confidence)));
  }
  if (series.cycle_pause.size() > 0) {
    add_once(notes, "per cycle: the median of all the pauses of a concurrent collection together.");
  }
  if (series.totals.lazy_sweep_ns > 0) {
    add_once(notes, "swept outside: the mean time spent sweeping between two collections.");
  }
}

std::string describe_long_stop(const StopRecord& stop) {
  const std::string wait = format_duration(static_cast<double>(stop.ttsp_ns));
  const std::string what = stop.timed_out ? "was given up after " + wait : "waited " + wait;
  return stop.holdout && stop.holdout->cause ? what + " for " + describe_holdout(*stop.holdout)
                                             : what;
}

// Notes a long wait that no figure of the table includes. One that names no place in the program is
// probably the machine's noise, and so must be far longer to get a note.
void add_long_stops(Strings& notes, const Dataset& dataset, const Cell& cell) {
  const auto is_worth_a_note = [](const StopRecord& stop) {
    const bool has_place = stop.holdout && !location(*stop.holdout).empty();
    return stop.timed_out || stop.ttsp_ns >= (has_place ? 1'000'000 : 100'000'000);
  };
  const std::string name = dataset.label(cell, {kPolicy}) + " under " + printable(cell.policy.name);
  if (const auto& set_up = cell.longest_set_up_stop; set_up && is_worth_a_note(set_up->stop)) {
    const std::string line =
        set_up->source_line.empty() ? "." : ": " + printable(set_up->source_line);
    notes.push_back(fmt::format("{}: during set-up or warm-up, a stop {}{}", name,
                                describe_long_stop(set_up->stop), line));
  }
  const Series& forced = cell.series[StopKind::kForced];
  const double shown_ns = forced.size() == 0 ? 0 : forced.ttsp.all.percentile(1).value;
  if (is_worth_a_note(forced.worst) && static_cast<double>(forced.worst.ttsp_ns) > 1.5 * shown_ns) {
    notes.push_back(fmt::format("{}: beyond the sampled requests, a stop {}.", name,
                                describe_long_stop(forced.worst)));
  }
}

void add_floor(Strings& notes, const Values& context) {
  Strings floors;
  if (const auto clock_ns = value_of<double>(context, "clock_ns"); clock_ns > 0) {
    floors.push_back("reading the clock costs " + format_duration(clock_ns));
  }
  if (const auto idle_ns = value_of<double>(context, "idle_floor_ns"); idle_ns > 0) {
    floors.push_back("stopping an idle world takes " + format_duration(idle_ns));
  }
  if (!floors.empty()) add_once(notes, "For scale: " + join(floors, ", and ") + ".");
}

void add_run_caveats(Strings& notes, const RunRecord& run) {
  if (is_watched(run)) {
    for (const std::string& note : watch_caveats(run)) add_once(notes, note);
  }
  if (run.oversubscribed) {
    add_once(notes,
             run.program
                 ? printable(run.workload) +
                       " had more busy threads than CPUs: those stops measure the OS's scheduler."
                 : fmt::format("{} Ps had too few CPUs: those stops measure the OS's scheduler.",
                               run.procs));
  }
  const bool was_cut_off = run.outcome == Outcome::kOk && run.ended_by == EndedBy::kStops;
  if (was_cut_off && !run.endless && contains(run.derived_settings, "watch_ns") &&
      contains(run.derived_settings, "gap_ns")) {
    add_once(notes, printable(run.workload) +
                        " was still running when the watch ended. If it has later phases, give "
                        "--watch a longer time, or `end`.");
  }
  if (has_finished(run) && run.cpu_ns && !run.requests.empty()) {
    add_once(notes,
             "wall and CPU include the forced stops and their collections; --stops 0 leaves them "
             "out.");
  }
  if (run.few_long_stretches) {
    add_once(
        notes,
        "few long stretches: the tail rests on under ten of them, and may be far off. A longer "
        "--duration lets the run watch for more.");
  }
  if (run.several_late_threads) {
    add_once(
        notes,
        "several late threads: each stop pulls their stretches into step, so the waits may read "
        "low. Requests are spaced out to lessen that, unless --gap or --watch is given.");
  }
  if (has_busy_plain_threads(run)) {
    add_once(notes, printable(run.workload) +
                        ": busy threads that are not goroutines ran beside it. No stop waits for "
                        "them, so no figure says how long they would take to stop.");
  }
  if (!run.build.empty() && run.build != "optimised") {
    add_once(notes,
             fmt::format("These times are those of a slower build: {}.", printable(run.build)));
  }
  // Steal time is counted in ticks of 10 ms, so one tick proves little.
  if (run.steal_ns > 20'000'000 && run.steal_ns > run.wall_ns / 20) {
    add_once(notes, "The hypervisor took over 5% of a run's time; see `stwlab doctor`.");
  }
  for (const char* setting : {"trace", "torture", "verify_heap"}) {
    if (!value_of<bool>(run.settings, setting)) continue;
    add_once(notes, fmt::format("These times include the cost of {}.",
                                Dimension{Aspect::kSetting, setting}.name()));
  }
}

void add_cost_notes(Strings& notes, const Dataset& dataset, const Cost& cost) {
  if (!cost.slowdown) {
    // A problem of the baseline is the same for every policy, and so gets one note.
    const bool is_own = cost.problem.starts_with("it ");
    const std::string policy = is_own ? " under " + printable(cost.named().policy.name) : "";
    add_once(notes, fmt::format("{}{} has no slowdown: {}.", dataset.label(cost.named(), {kPolicy}),
                                policy, cost.problem));
    if (cost.problem.ends_with(kCountsNothing)) {
      add_once(notes,
               cost.named().first().program
                   ? "--cost times a program to its end: give it less work, or a longer --duration."
                   : "For --cost, a workload that does not finish takes a counter from "
                     "w.progress(), and calls its step() for each piece of work.");
    }
    return;
  }
  add_once(notes,
           "slowdown: against the same code without checks, in runs of their own with no forced "
           "stops. The interval is over placements of the code.");
  if (cost.placements < kRunsForInterval) {
    add_once(notes, fmt::format("{}A slowdown's 95% interval needs {} placements.",
                                cost.placements > 1 ? "† " : "", kRunsForInterval));
  }
  constexpr double kBriefNs = 10e6;
  const std::vector<Estimate> walls = cost.baseline->use(Resource::kWall);
  if (!walls.empty() && median_interval(walls).median.value < kBriefNs) {
    add_once(notes,
             fmt::format("{} finishes within {} of its set-up, so its slowdown is largely that "
                         "of starting and ending. Give it more work.",
                         dataset.label(cost.named(), {kPolicy}), format_duration(kBriefNs)));
  }
  if (cost.includes_waiting()) {
    add_once(notes,
             "waiting: the share of the timed runs in which the heap's stops waited for a "
             "safepoint. The slowdown includes that, and so is not the checks' alone.");
  }
}

void add_version_notes(Strings& notes, const Dataset& dataset, const Cell& cell) {
  const auto add = [&](const Dimension& dimension, const Shown& shown,
                       const std::optional<OwnSource>& source) {
    if (!source || !dataset.has_versions(dimension, cell)) return;
    add_once(notes, printable(fmt::format("{} is one version of {}, kept apart from the others.",
                                          shown.name, source->file)));
  };
  add(kPolicy, cell.policy, cell.first().preempt_source);
  add(kCollector, cell.collector, cell.first().gc_source);
}

// ", with patient.cc and mine.cc", or nothing if the policy and the collector are built in.
std::string with_own_files(const RunRecord& run) {
  Strings files;
  if (run.preempt_source) add_once(files, run.preempt_source->file);
  if (run.gc_source) add_once(files, run.gc_source->file);
  return files.empty() ? "" : ", with " + printable(join(files, " and "));
}

}  // namespace

std::string machine_summary(const Values& context) {
  const auto text = [&](const char* key) { return value_of<std::string>(context, key); };
  return printable(
      fmt::format("{}, {}, {}, {}, stwlab {}", text("cpu"),
                  count_of(value_of<std::int64_t>(context, "usable_cpus"), "usable CPU"),
                  text("kernel"), text("compiler"), text("version")));
}

Strings caveats(const Dataset& dataset) {
  Strings notes;
  std::set<std::string> fast_machines;
  for (const Row& row : dataset.rows()) {
    add_row_caveats(notes, row);
    if (row.series().size() > 0 && row.series().ttsp.all.percentile(0.5).value < 1000) {
      fast_machines.insert(machine_name(row.cell->first().context));
    }
  }
  for (const Cell* cell : dataset.cells()) {
    for (const RunRecord& run : cell->runs) add_run_caveats(notes, run);
    add_long_stops(notes, dataset, *cell);
    add_version_notes(notes, dataset, *cell);
  }
  for (const Cell* cell : dataset.timed_cells()) {
    for (const RunRecord& run : cell->runs) add_run_caveats(notes, run);
  }
  for (const Cost& cost : costs(dataset)) add_cost_notes(notes, dataset, cost);
  for (const auto& [name, context] : dataset.machines()) {
    if (dataset.machines().size() > 1) {
      notes.push_back(fmt::format("machine={} is {}.", name, machine_summary(context)));
    }
    if (fast_machines.contains(name)) add_floor(notes, context);
  }
  if (dataset.has_faults()) notes.emplace_back("Runs that had a fault count in no figure.");
  return notes;
}

Strings faults(const Dataset& dataset) {
  Strings messages;
  for (const Cell* cell : dataset.all_cells()) {
    std::set<std::string> seen;
    for (const RunRecord& run : cell->runs) {
      if (!is_fault(run.outcome) || !seen.insert(run.error).second) continue;
      Strings lines = split(trim(run.error), '\n');
      std::transform(lines.begin(), lines.end(), lines.begin(), printable);
      messages.push_back(fmt::format(
          "{} {} under {}{} (seed {}): {}", dataset.label(*cell, {kPolicy}), name_of(run.outcome),
          printable(cell->policy.name), with_own_files(run), run.seed, join(lines, "\n    ")));
    }
  }
  return messages;
}

}  // namespace stw::lab
