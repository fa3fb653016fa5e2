#include "lab/analysis/identity.h"

#include <cmath>

#include "lab/support/files.h"
#include "lab/support/units.h"

namespace stw::lab {
namespace {

// 20 and 20.0 are the same value, and numbers sort by size.
Value normalised(const Value& value) {
  const std::optional<double> number = as_number(value);
  return number && std::abs(*number) < 0x1p53 ? Value(*number) : value;
}

void add_values(Identity& identity, Aspect aspect, const Values& values, const Strings& derived) {
  for (const auto& [key, value] : values) {
    identity[{aspect, key}] = contains(derived, key) ? std::string("auto") : normalised(value);
  }
}

}  // namespace

std::string Dimension::name() const {
  if (aspect != Aspect::kSetting) return key;
  const bool has_unit = key.ends_with("_ns") || key.ends_with("_bytes");
  return replace_all(has_unit ? key.substr(0, key.rfind('_')) : key, "_", "-");
}

std::string Dimension::describe(const Value& value) const {
  const std::string text = format_setting(aspect == Aspect::kSetting ? key : "", value);
  return name() + "=" + (aspect == Aspect::kSource || *this == kRuntime ? text.substr(0, 8) : text);
}

Identity identity_of(const RunRecord& run) {
  Identity identity{{kWorkload, run.workload},
                    {kMachine, machine_name(run.context)},
                    {kSource, run.source_hash},
                    {kProcs, static_cast<double>(run.procs)},
                    {kCollector, versioned_name(run.gc, run.gc_source)},
                    {kPolicy, versioned_name(run.preempt, run.preempt_source)},
                    {kRuntime, run.runtime_hash},
                    {kBuild, run.build}};
  // The number of a program's threads is a finding, which may differ from run to run.
  if (run.program) identity[kProcs] = std::string("auto");
  add_values(identity, Aspect::kParam, run.params, run.derived_params);
  add_values(identity, Aspect::kSetting, run.settings, run.derived_settings);
  return identity;
}

std::string machine_name(const Values& context) {
  Strings facts;
  for (const char* key :
       {"cpu", "usable_cpus", "cpu_quota", "virtual", "smt", "kernel", "compiler", "version"}) {
    const auto fact = context.find(key);
    facts.push_back(fact == context.end() ? "" : format_value(fact->second));
  }
  return hash_text(join(facts, "\n")).substr(0, 8);
}

std::string versioned_name(const std::string& name, const std::optional<OwnSource>& source) {
  return source ? name + "@" + source->hash.substr(0, 8) : name;
}

}  // namespace stw::lab
