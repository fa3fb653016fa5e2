#include "lab/check/checks.h"

#include <algorithm>

#include "lab/measure/measure.h"
#include "lab/output/holdouts.h"

namespace stw::lab {
namespace {

// A collector is checked under the policy that stops goroutines in the most places.
constexpr const char* kPartnerPolicy = "adaptive";
constexpr const char* kPartnerCollector = "parallel";

Experiment experiment_for(const Subject& subject) {
  Experiment experiment;
  for (const char* load : {"mutators", subject.is_policy ? "reach" : "heap", "roots"}) {
    experiment.shipped_workloads.push_back(
        {"", shipped_sources(), fmt::format("workloads/conformance/{}.cc", load)});
  }
  experiment.options["preempt"] = {{subject.is_policy ? subject.word : kPartnerPolicy, ""}};
  experiment.options["gc"] = {{subject.is_policy ? kPartnerCollector : subject.word, ""}};
  // Short time slices give the policy more chances to preempt.
  for (const auto& [name, text] : {std::pair{"procs", "2"},
                                   {"heap-limit", "64MiB"},
                                   {"time-slice", "1ms"},
                                   {"duration", "20s"}}) {
    experiment.options[name] = {{text, ""}};
  }
  return experiment;
}

// workloads/conformance/check.h describes the parameters with which a check asks for these.
void apply_wishes(RunRecord& request) {
  if (const auto procs = value_of<std::int64_t>(request.params, "procs")) {
    request.procs = static_cast<int>(procs);
  }
  request.settings["verify_heap"] = value_of<bool>(request.params, "verify_heap");
}

// Whether the check needs the policy to stop a goroutine in more places than it claims to.
bool is_out_of_reach(const PlannedCell& check) {
  constexpr auto kReaches = names_of(Reach{});
  const auto* beyond = kReaches.begin() + static_cast<std::size_t>(check.reach) + 1;
  const auto needed = value_of<std::string>(check.request.params, "needs");
  return std::find(beyond, kReaches.end(), needed) != kReaches.end();
}

std::string describe_hold_up(const RunRecord& run) {
  std::string text = "three stops in a row timed out";
  if (run.stops.empty() || !run.stops.back().holdout) return text;
  return text + ", held up by " + describe_holdout(*run.stops.back().holdout);
}

Finding grade(const RunRecord& run) {
  if (is_fault(run.outcome)) return {Grade::kFailed, run.error, run.outcome == Outcome::kHung};
  if (run.outcome == Outcome::kHeldUp) return {Grade::kFailed, describe_hold_up(run)};
  if (run.ended_by == EndedBy::kFinished) return {};
  if (run.ended_by == EndedBy::kHeapLimit) {
    return {Grade::kSkipped, "the collector says that it frees nothing"};
  }
  const auto duration_ns = value_of<double>(run.settings, "duration_ns");
  return {Grade::kFailed, "it did not finish in " + exact_duration(duration_ns), true};
}

}  // namespace

std::vector<Subject> subjects_named(const std::string& word) {
  Strings policy_names = names_in(policies());
  Strings collector_names = names_in(collectors());
  const bool is_file = is_cxx_source(word);
  if (is_file) {
    const OwnFile file = load_own_file({word, ""}, ".");
    if (file.loading.failure) throw std::runtime_error(describe_lost_loading(file));
    policy_names = names_in(file.loading.declared.policies);
    collector_names = names_in(file.loading.declared.collectors);
  }
  std::vector<Subject> subjects;
  Strings choices;
  for (const bool is_policy : {true, false}) {
    for (const std::string& name : is_policy ? policy_names : collector_names) {
      if (is_file || name == word) subjects.push_back({is_policy, name, word});
      add_once(choices, name);
    }
  }
  if (!subjects.empty()) return subjects;
  choices.emplace_back("or the path of a .cc file");
  reject_unknown("", "policy or collector", word, choices);
}

std::vector<PlannedCell> checks_for(const Subject& subject) {
  std::vector<PlannedCell> checks = make_plan(experiment_for(subject)).cells;
  // A file may register several, and then the plan has cells for each.
  std::erase_if(checks, [&](const PlannedCell& check) {
    return subject.name != (subject.is_policy ? check.request.preempt : check.request.gc);
  });
  for (PlannedCell& check : checks) apply_wishes(check.request);
  return checks;
}

Finding run_check(const PlannedCell& check) {
  if (is_out_of_reach(check)) {
    return {Grade::kSkipped, fmt::format("the policy's reach is {}", name_of(check.reach))};
  }
  return grade(measure_one({&check, 1, ""}, nullptr));
}

}  // namespace stw::lab
