// What the harness sees of the collectors.
#pragma once

#include <stwlab/detail/function_ref.h>
#include <stwlab/runtime/collector_support.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace stw::gc {

struct HeapSettings {
  std::string_view collector;
  int procs = 1;
  int usable_cpus = 1;
  std::uint64_t limit = 0;
  double growth = 2;
  bool verify = false;
};

struct CollectorSummary {
  std::string_view name;
  std::string_view description;
};

std::vector<CollectorSummary> collector_summaries();

// Once, before the runtime starts.
void start_heap(const HeapSettings& settings);

// Every M runs its whole life through this. `life` never returns.
void run_thread(detail::FunctionRef<void()> life);

// Collector::begin_forced() and continue_forced(), of the run's collector.
rt::StopOutcome begin_forced_collection();
bool continue_forced_collection();

// Whether `address` is known to lie in heap memory that no object occupies. A signal handler may
// call it.
bool is_freed(const void* address);

// Once the run is over. It also turns the write barrier off for good.
void add_heap_metrics(std::map<std::string, double>& metrics);

}  // namespace stw::gc
