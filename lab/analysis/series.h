// Stops of one reason, reduced to what tables and figures need: a few words for each stop.
#pragma once

#include <tuple>

#include "lab/analysis/statistics.h"
#include "workloads/runner/run_record.h"

namespace stw::lab {

// Where late stops waited, and why.
struct Place {
  Holdout holdout;  // of the longest wait here
  std::string source_line;
  std::size_t stops = 0;
  std::size_t timed_out = 0;
  std::int64_t longest_ns = -1;
  double waited_ns = 0;
  std::uint64_t signals_sent = 0;
  std::uint64_t refused_foreign_code = 0;
  std::uint64_t refused_runtime = 0;

  void merge(const Place& other);
};

using PlaceKey = std::tuple<Cause, std::string, int, std::string>;  // with file, line, function

struct PhaseTotals {
  double ttsp_ns = 0;
  double mark_ns = 0;
  double sweep_ns = 0;
  double other_ns = 0;  // stopped, but neither marking nor sweeping
  double restart_ns = 0;
  double lazy_sweep_ns = 0;

  double pause_ns() const { return ttsp_ns + mark_ns + sweep_ns + other_ns + restart_ns; }
};

struct Measure {
  Distribution all;
  std::vector<Estimate> run_p50;
  std::vector<Estimate> run_p99;
};

struct Series {
  Measure ttsp;
  Measure pause;
  Distribution cycle_pause;  // of the collections that took two stops
  std::size_t timed_out = 0;
  std::size_t fewest_in_a_run = std::numeric_limits<std::size_t>::max();
  PhaseTotals totals;
  std::map<PlaceKey, Place> places;
  StopRecord worst;  // the longest pause

  std::size_t size() const { return ttsp.all.size(); }
  void merge(const Series& other);
};

// Makes the series of one run.
class SeriesBuilder {
 public:
  void add(const StopRecord& stop);
  Series finish(const RunRecord& run) &&;

 private:
  void add_place(const StopRecord& stop);

  Series series_;
  std::vector<std::int64_t> given_up_ns_;
  std::optional<std::pair<std::uint32_t, std::int64_t>> open_cycle_;  // and its pause so far
};

}  // namespace stw::lab
