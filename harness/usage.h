// What the process has used, and how far the workload has got, between two moments of a run.
#pragma once

#include <stwlab/result.h>
#include <stwlab/runtime/clock.h>

namespace stw::harness {

// Adds an 8-byte integer to the run's progress. It must last as long as the process.
void add_progress_counter(const void* counter);
bool counts_progress();

// Each figure counts from the start of the process.
struct Usage {
  rt::Duration process_cpu{};
  rt::Duration collector_cpu{};
  rt::Duration spin_cpu{};
  std::uint64_t progress = 0;
};

// It takes no lock, and so is safe whatever the other threads are doing.
Usage usage_so_far();

void report_usage(const Usage& first, const Usage& last, Result& result);

}  // namespace stw::harness
