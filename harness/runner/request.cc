#include "harness/runner/request.h"

namespace stw::lab {

Config config_for(const RunRecord& run) {
  const auto flag = [&](const char* key) { return value_of<bool>(run.settings, key); };
  const auto count = [&](const char* key) { return value_of<std::int64_t>(run.settings, key); };
  const auto time = [&](const char* key) { return std::chrono::nanoseconds(count(key)); };

  Config config;
  // Code without checks can be stopped and preempted only by a signal.
  config.preempt = run.placement && run.preempt == kBaseline ? "signal" : run.preempt;
  config.gc = run.gc;
  config.procs = run.procs;
  config.seed = run.seed;
  config.endless = run.endless;
  config.wait_for_goroutines = true;
  config.held_up_after = 3;
  config.stops = count("stops");
  config.gap = time("gap_ns");
  const bool to_end = value_of<std::string>(run.settings, "watch_ns") == kWatchToTheEnd;
  config.watch = to_end ? kToTheEnd : time("watch_ns");
  config.deadline = time("deadline_ns");
  config.duration = time("duration_ns");
  config.count_for = time("cost_time_ns");
  config.time_slice = time("time_slice_ns");
  config.sysmon_period = time("sysmon_period_ns");
  config.retry_period = time("retry_period_ns");
  config.stack_size = count("stack_size_bytes");
  config.heap_limit = count("heap_limit_bytes");
  config.heap_growth = value_of<double>(run.settings, "heap_growth");
  config.pin = flag("pin");
  config.trace = flag("trace");
  config.verify_heap = flag("verify_heap");
  config.torture = flag("torture");
  return config;
}

Declarations registered_so_far() {
  Declarations all;
  for (const PolicyInfo& policy : policies()) {
    all.policies.push_back({policy.name, policy.instrumentation, policy.reach});
  }
  for (const CollectorInfo& collector : collectors()) all.collectors.push_back({collector.name});
  return all;
}

}  // namespace stw::lab
