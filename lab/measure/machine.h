// What the machine is, and how much it disturbs a measurement.
#pragma once

#include <stwlab/run.h>

#include <chrono>

#include "records/run_record.h"

namespace stw::lab {

// The gaps that a thread sees while it does nothing but read the clock.
struct Stalls {
  static constexpr std::chrono::microseconds kShortest{10};

  std::int64_t count = 0;
  std::int64_t total_ns = 0;
  std::int64_t worst_ns = 0;
  std::int64_t watched_ns = 0;
  double clock_ns = 0;  // the cost of one reading
};

Stalls watch_for_stalls(std::chrono::nanoseconds period);

// Since boot, over all CPUs, in steps of a clock tick.
struct CpuTimes {
  std::int64_t steal_ns = 0;
  std::int64_t total_ns = 0;
};
CpuTimes cpu_times();

// The context of a result file. It watches for stalls for `noise_period`.
Values describe_machine(std::chrono::milliseconds noise_period = std::chrono::milliseconds(10));

}  // namespace stw::lab
