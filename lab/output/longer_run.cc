#include "lab/output/longer_run.h"

#include <algorithm>
#include <cmath>

#include "harness/runner/request.h"
#include "lab/plan/compile.h"
#include "lab/plan/experiment.h"

namespace stw::lab {
namespace {

// Some of the longest waits of the new sample will share a stop.
constexpr double kMargin = 1.5;
// Requests that come closer than this find the caches warm, and read low.
constexpr double kShortestSlotNs = 1e6;
// A run keeps all its records in memory.
constexpr double kMostStopsInARun = 100'000;
constexpr double kLongestWatchNs = 3600e9;
constexpr double kSecondNs = 1e9;

// To two digits.
double rounded_up(double value) {
  const double unit = std::pow(10, std::max(std::floor(std::log10(value)) - 1, 0.0));
  return std::ceil(value / unit) * unit;
}

std::string whole(double value) { return fmt::format("{:.0f}", value); }

// Whether the run could have gone on, had it been asked to.
bool can_go_on(const RunRecord& run) {
  return run.endless || (!run.program && run.ended_by == EndedBy::kStops);
}

Strings sampling_options(const RunRecord& run, const Waits& waits, double tail_share) {
  // The stops in the tail are distinct once the slots are as long as the tail is wide. To watch the
  // load for longer in proportion will do too.
  const Support support = support_of(waits);
  const double watched_ns = std::max(waits.watched_ns, 1.0);
  const double present_slot_ns = watched_ns / static_cast<double>(waits.requests.size());
  const double slot_ns =
      std::max(std::min(kShortestSlotNs, present_slot_ns),
               std::min(support.spread_ns, watched_ns * support.least_share / kStopsInTail));
  const double requests = kMargin * kStopsInTail / tail_share;

  Strings options;
  double runs = 0;
  if (can_go_on(run)) {
    runs = std::ceil(requests / std::min(kMostStopsInARun, kLongestWatchNs / slot_ns));
    const double stops = rounded_up(requests / runs);
    const double seconds = rounded_up(stops * slot_ns / kSecondNs);
    // The watch is the program's own time, which leaves out that of the stops.
    options = {"--stops",    whole(stops),
               "--watch",    whole(seconds) + "s",
               "--duration", whole(rounded_up(10 * seconds + 30)) + "s"};
  } else {
    const double run_ns = watched_ns / static_cast<double>(waits.runs);
    const double stops = std::clamp(std::round(run_ns / slot_ns), 1.0, kMostStopsInARun);
    runs = std::ceil(requests / stops);
    const bool finished = run.ended_by == EndedBy::kFinished;
    // Requests that share a stop cost nothing, so there is no call for fewer than before.
    options = {"--stops", whole(std::max(stops, value_of<double>(run.settings, "stops"))),
               "--watch",
               finished ? std::string(kWatchToTheEnd) : exact_duration(rounded_up(run_ns))};
  }
  if (runs > 1) options.insert(options.end(), {"--runs", whole(rounded_up(runs))});
  return options;
}

void add_settings(Strings& words, const RunRecord& run) {
  Strings replaced{"stops", "gap", "watch"};
  if (run.program || can_go_on(run)) replaced.emplace_back("duration");
  for (const Option& option : options()) {
    const auto given = run.settings.find(option.setting);
    if (given == run.settings.end() || contains(replaced, option.name) ||
        contains(run.derived_settings, option.setting) ||
        format_value(given->second) == format_value(option.fallback)) {
      continue;
    }
    words.push_back("--" + option.name);
    if (option.kind != Kind::kSwitch)
      words.push_back(format_setting(option.setting, given->second));
  }
}

}  // namespace

std::string longer_run(const Cell& cell, const Waits& waits, double tail_share) {
  const RunRecord& run = cell.first();
  const auto build = value_of<std::string>(run.params, "built_by");
  const bool is_project = run.program && !build.empty();
  Strings words{"stwlab", "run"};
  const auto add = [&](const Strings& more) {
    words.insert(words.end(), more.begin(), more.end());
  };

  if (is_project) {
    add({"--build", build});
  } else {
    add({!run.program && contains(built_in_names(), run.workload) ? run.workload : "FILE"});
  }
  add({"--preempt", run.preempt_source ? run.preempt_source->file : run.preempt});
  if (run.gc != Config{}.gc) add({"--gc", run.gc_source ? run.gc_source->file : run.gc});
  if (!run.program) {
    add({"--procs", std::to_string(run.procs)});
    for (const auto& [name, value] : run.params) {
      if (!contains(run.derived_params, name)) add({"--set", name + "=" + format_value(value)});
    }
  }
  add_settings(words, run);
  add(sampling_options(run, waits, tail_share));

  const Strings arguments =
      run.program ? split_words(value_of<std::string>(run.params, "args")) : Strings{};
  if (is_project || !arguments.empty()) add({"--"});
  if (is_project) add({"PROGRAM"});
  add(arguments);
  return printable(shell_words(words));
}

}  // namespace stw::lab
