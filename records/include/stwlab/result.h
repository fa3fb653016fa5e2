// All that one run measured. docs/measuring.md defines each figure.
#pragma once

#include <stwlab/records.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stw {

inline constexpr int kMaxProcs = 1024;

struct Result {
  Outcome outcome = Outcome::kOk;
  EndedBy ended_by = EndedBy::kFinished;
  std::string error;

  // The values that Config left to be chosen.
  int procs = 0;
  std::int64_t gap_ns = 0;
  std::uint64_t heap_limit = 0;

  bool oversubscribed = false;
  bool few_long_stretches = false;    // the tail of `requests` rests on under ten of them
  bool several_late_threads = false;  // which stops pull into step, so that waits may read low
  std::int64_t wall_ns = 0;
  std::int64_t watched_ns = 0;           // the program's own time, which `requests` sample
  std::int64_t plain_thread_cpu_ns = 0;  // used by threads that no stop waits for
  // These four cover the same time as wall_ns. Each is absent where it was not measured.
  std::optional<std::int64_t> cpu_ns;            // of every thread, but without spin_cpu_ns
  std::optional<std::int64_t> collector_cpu_ns;  // a part of cpu_ns
  std::optional<std::int64_t> spin_cpu_ns;       // the requester's, and that of waiting in stops
  std::optional<std::uint64_t> progress;         // the steps that the workload counted
  std::uint64_t peak_rss_bytes = 0;
  std::map<std::string, double> metrics;  // the scheduler's and the collector's counters

  std::vector<Request> requests;  // take percentiles over these, and sums over `stops`
  std::vector<StopRecord> stops;
  std::vector<StopRecord> warmup_stops;  // with those made during set-up
  std::vector<Stall> stalls;
  std::vector<TraceEvent> trace;
};

}  // namespace stw
