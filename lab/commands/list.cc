#include "lab/commands/commands.h"
#include "lab/plan/modules.h"
#include "lab/support/process.h"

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

void print_workloads(const Source& source, const Module& module) {
  for (const WorkloadInfo& workload : declarations_of(source, module)) {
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
  std::vector<Module> modules(sources.size());
  parallel_for(sources.size(), [&](std::size_t i) { modules[i] = module_for(sources[i], {}); });
  put(stdout, "Workloads, and their parameters (--set):\n");
  for (std::size_t i = 0; i < sources.size(); ++i) print_workloads(sources[i], modules[i]);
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
