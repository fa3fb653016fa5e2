#include "harness/config.h"

#include <fmt/format.h>

#include <algorithm>

#include "gc/heap.h"
#include "gc/registry.h"
#include "runtime/scheduler/stack.h"
#include "runtime/stop/policy_registry.h"

namespace stw {
namespace {

static_assert(kMaxProcs == rt::kMaxMutators);

constexpr std::uint64_t kMaxStackBytes = std::uint64_t{16} << 30;
constexpr std::chrono::hours kLongestPeriod(24);

void require(bool holds, const std::string& problem) {
  if (!holds) throw std::invalid_argument(problem);
}

template <class Info>
void require_known(const char* what, const std::string& name, const std::vector<Info>& known) {
  std::vector<std::string> names;
  for (const Info& info : known) {
    require(
        std::ranges::find(names, info.name) == names.end(),
        fmt::format("more than one {} is named '{}'; give yours another name", what, info.name));
    names.push_back(info.name);
  }
  require(std::ranges::find(names, name) != names.end(),
          fmt::format("unknown {} '{}'; choose from {}", what, name, fmt::join(names, ", ")));
}

}  // namespace

std::vector<PolicyInfo> policies() {
  std::vector<PolicyInfo> infos;
  for (const rt::Policy* policy : rt::all_policies()) {
    const rt::Policy::Traits& traits = policy->traits();
    infos.push_back({std::string(traits.name), std::string(traits.instrumentation),
                     std::string(traits.models), std::string(traits.description), traits.reach});
  }
  return infos;
}

std::vector<CollectorInfo> collectors() {
  std::vector<CollectorInfo> infos;
  for (const gc::Registration& collector : gc::registered_collectors()) {
    infos.push_back({collector.name, collector.description});
  }
  return infos;
}

std::string build_flavour() {
  std::vector<std::string_view> extras;
#ifndef __OPTIMIZE__
  extras.emplace_back("unoptimised");
#endif
  if (STWLAB_CHECKED) extras.emplace_back("checked");
#ifdef __SANITIZE_ADDRESS__
  extras.emplace_back("asan");
#endif
#ifdef __SANITIZE_THREAD__
  extras.emplace_back("tsan");
#endif
  return extras.empty() ? "optimised" : fmt::format("{}", fmt::join(extras, "+"));
}

void validate(const Config& config) {
  require_known("policy", config.preempt, policies());
  require_known("collector", config.gc, collectors());
  require(config.procs >= 0 && config.procs <= kMaxProcs,
          fmt::format("procs must be from 1 to {}", kMaxProcs));
  require(config.stops >= 0 && config.stops <= kMaxStops,
          fmt::format("stops must be from 0 to {}", kMaxStops));
  require(config.stops == 0 || config.procs != 1,
          "forced stops need at least 2 Ps, since their requester keeps one; use 0 stops on 1 P");
  require(config.gap.count() >= 0 && config.gap <= kLongestPeriod,
          "the gap must be from 0 to 24 hours");
  require(
      config.watch == kToTheEnd || (config.watch.count() >= 0 && config.watch <= kLongestPeriod),
      "the time to watch must be from 0 to 24 hours");
  require(
      config.gap.count() == 0 || config.watch.count() == 0,
      "give either the gap or the time to watch: with the number of stops, each fixes the other");
  require(config.duration.count() > 0, "the duration must be above zero");
  for (const auto& [name, period] : {std::pair("deadline", config.deadline),
                                     {"time slice", config.time_slice},
                                     {"sysmon period", config.sysmon_period},
                                     {"retry period", config.retry_period}}) {
    require(period.count() > 0 && period <= kLongestPeriod,
            fmt::format("the {} must be above zero, and at most 24 hours", name));
  }
  require(config.stack_size >= rt::kMinStackBytes && config.stack_size <= kMaxStackBytes,
          "the stack size must be from 256KiB to 16GiB");
  require(config.heap_growth > 1 && config.heap_growth <= 1000,
          "heap growth must be above 1, and at most 1000");
}

rt::Settings harness::runtime_settings(const Config& config) {
  rt::Settings settings{
      .procs = config.procs == 0 ? default_procs() : config.procs,
      .usable_cpus = usable_cpus(),
      .pin = config.pin,
      .trace = config.trace,
      .torture = config.torture,
      .seed = config.seed,
      .deadline = config.deadline,
      .held_up_after = config.held_up_after,
      .time_slice = config.time_slice,
      .sysmon_period = config.sysmon_period,
      .retry_period = config.retry_period,
      .stack_size = (config.stack_size + rt::kPageBytes - 1) / rt::kPageBytes * rt::kPageBytes,
      .run_thread = gc::run_thread};
  for (rt::Policy* policy : rt::all_policies()) {
    if (policy->traits().name == config.preempt) settings.policy = policy;
  }
  return settings;
}

}  // namespace stw
