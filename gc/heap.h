// The run's collector, and what the harness asks of it.
#pragma once

#include <stwlab/collector/heap_settings.h>
#include <stwlab/detail/function_ref.h>
#include <stwlab/runtime/collector_support.h>

#include <map>
#include <string>
#include <string_view>

namespace stw::gc {

class Collector;

// Makes the registered collector of that name. Call it once, before the runtime starts.
void start_heap(std::string_view collector, const HeapSettings& settings);

// Null before start_heap(), and never destroyed: frozen threads refer to it.
Collector* the_collector();

// Collector::run_thread(), of the run's collector.
void run_thread(detail::FunctionRef<void()> life);

// Collector::cpu_time_of_threads(), of the run's collector.
rt::Duration cpu_time_of_threads();

// Collector::begin_forced() and continue_forced(), of the run's collector.
rt::StopOutcome begin_forced_collection();
bool continue_forced_collection();

// Whether `address` is known to lie in heap memory that no object occupies. A signal handler may
// call it.
bool is_freed(const void* address);

// Once the run is over. It also turns the write barrier off for good.
void add_heap_metrics(std::map<std::string, double>& metrics);

}  // namespace stw::gc
