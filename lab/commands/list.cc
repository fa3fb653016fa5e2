#include <algorithm>

#include "lab/commands/commands.h"
#include "lab/plan/modules.h"

namespace stw::lab {
namespace {

std::string describe_param(const ParamInfo& param) {
  std::string text =
      fmt::format("{}={}  {}", param.name,
                  param.fallback ? format_value(*param.fallback) : "(one per free P)", param.help);
  if (param.min && param.max) {
    text += fmt::format(" [{} to {}]", format_value(*param.min), format_value(*param.max));
  } else if (param.min || param.max) {
    text += fmt::format(" [at {} {}]", param.min ? "least" : "most",
                        format_value(param.min ? *param.min : *param.max));
  }
  return text;
}

void print_entry(std::string_view name, const std::string& text) {
  put(stdout, printable(fmt::format("  {:<12} {}", name, text)) + "\n");
}

void print_workloads(const Source& source) {
  for (const WorkloadInfo& workload : declarations_of(source, module_for(source, {}))) {
    print_entry(source.built_in.empty() ? workload.name : source.built_in, workload.description);
    for (const ParamInfo& param : workload.params) print_entry("", "  " + describe_param(param));
    if (workload.stops != WorkloadInfo{}.stops) {
      print_entry("", fmt::format("  --stops {} by default", workload.stops));
    }
  }
}

}  // namespace

int list_command(const Strings& workloads) {
  std::vector<Source> sources;
  for (const std::string& name : workloads.empty() ? built_in_names() : workloads) {
    sources.push_back(find_source({name, ""}, "."));
  }
  put(stdout, "Workloads, and their parameters (--set):\n");
  std::for_each(sources.begin(), sources.end(), print_workloads);
  if (!workloads.empty()) return kMeasured;

  put(stdout, "\nPolicies (--preempt):\n");
  for (const PolicyInfo& policy : policies()) {
    print_entry(policy.name, fmt::format("{} ({})", policy.description, policy.models));
  }
  put(stdout, "\nCollectors (--gc):\n");
  for (const CollectorInfo& collector : collectors()) {
    print_entry(collector.name, collector.description);
  }
  return kMeasured;
}

}  // namespace stw::lab
