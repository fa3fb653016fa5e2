#include <algorithm>

#include "lab/report/prose.h"
#include "lab/watch/wording.h"

namespace stw::lab {
namespace {

std::string explain(Reach reach) {
  switch (reach) {
    case Reach::kRuntimeCalls: return "It cannot stop code that only computes.";
    case Reach::kFunctionEntries: return "It cannot stop a loop that calls no function.";
    case Reach::kLoops: return "It can stop a loop, but not inside a library.";
    case Reach::kOwnCode: return "It can stop anywhere in the program's own code.";
    case Reach::kAnywhere: break;
  }
  return "It can stop a thread even inside a library.";
}

Term built_in_policy(const PolicyInfo& policy) {
  return {policy.name, fmt::format("{}. {} Model: {}.", policy.description, explain(policy.reach),
                                   policy.models)};
}

// A description may begin with "As" and another policy's name. The reader then needs that one too.
void add_with_its_model(std::set<std::string>& names, const std::string& name) {
  const std::vector<PolicyInfo> all = policies();
  const auto policy = std::ranges::find(all, name, &PolicyInfo::name);
  if (policy == all.end() || !names.insert(name).second) return;
  if (!policy->description.starts_with("As ")) return;
  const std::string rest = policy->description.substr(3);
  add_with_its_model(names, rest.substr(0, rest.find_first_of(" ,;")));
}

}  // namespace

Strings introduction() {
  return {
      "A garbage collector must now and then see the program hold still, and so it stops the "
      "world. It cannot halt a thread just anywhere, but only at a safepoint: a place where the "
      "thread looks whether it should stop, and where its pointers can be found.",
      "A goroutine is a light thread of the program, and a P is the right to run one. There are "
      "usually as many Ps as CPUs. A stop has to wait for every P that is running. That wait is "
      "the time-to-safepoint, and the goroutine that arrives last is the holdout. The pause is the "
      "wait, the collector's work and the restart together.",
      "A policy is the way in which a running goroutine learns that it should stop. Most rest on a "
      "guard: a word that each function checks on entry. The stopper, which is the thread that "
      "wants the stop, trips the guard, and so does sysmon, a thread that ends time slices. A poll "
      "is such a check inside a loop. More checks mean a shorter wait, but take time even when no "
      "stop comes."};
}

std::vector<Term> mechanisms_shown(const Dataset& dataset) {
  std::set<std::string> built_in;
  std::map<Shown, std::string> others;
  std::map<Shown, std::string> heaps;
  const std::vector<CollectorInfo> known = collectors();
  for (const Cell* cell : dataset.cells()) {
    const RunRecord& run = cell->first();
    if (const std::optional<OwnSource>& own = run.preempt_source) {
      others[cell->policy] =
          "The policy in " + own->file + "." + (own->reach ? " " + explain(*own->reach) : "");
    } else if (is_watched(run)) {
      others[cell->policy] = "The program's own Boehm collector, which signals every thread.";
    } else {
      add_with_its_model(built_in, run.preempt);
    }
    const auto collector = std::ranges::find(known, run.gc, &CollectorInfo::name);
    if (run.gc_source) {
      heaps[cell->collector] = "The collector in " + run.gc_source->file + ".";
    } else if (collector != known.end() && !is_watched(run)) {
      heaps[cell->collector] = collector->description + ".";
    }
  }

  std::vector<Term> terms;
  for (const PolicyInfo& policy : policies()) {
    if (built_in.contains(policy.name)) terms.push_back(built_in_policy(policy));
  }
  for (const auto& [policy, meaning] : others) terms.push_back({policy.name, meaning});
  for (const auto& [collector, meaning] : heaps) {
    terms.push_back({collector.name + " (collector)", meaning});
  }
  return terms;
}

std::string explain(Cause cause) {
  switch (cause) {
    case Cause::kNotAsked: return "It ran on because the policy had not yet asked it to stop.";
    case Cause::kNoSafepoint: return "It ran on in a stretch of code that has no safepoint.";
    case Cause::kForeignCode: return "It was inside a library, which has no safepoints.";
    case Cause::kRuntime: return "It was inside the runtime, where nothing can be stopped.";
    case Cause::kBlocked: return "It was asleep in the kernel, and had not told the runtime.";
    case Cause::kOffCpu: return "It could have run, but the OS gave it no CPU.";
    case Cause::kPageFault: return "It was waiting for the kernel to handle a page fault.";
    case Cause::kUnknown: break;
  }
  return "There is too little evidence of why it was late.";
}

}  // namespace stw::lab
