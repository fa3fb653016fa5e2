// Stops of one kind, reduced to what tables and figures need: a few words for each stop.
#pragma once

#include <array>
#include <tuple>

#include "lab/analysis/statistics.h"
#include "workloads/runner/run_record.h"

namespace stw::lab {

// Stops of different kinds are never pooled. Of a forced concurrent collection only the first stop
// comes at a random moment: the one that finishes marking follows it, and so waits longer.
enum class StopKind : std::uint8_t { kForced, kForcedFinish, kHeap };
inline constexpr std::array kStopKinds{StopKind::kForced, StopKind::kForcedFinish, StopKind::kHeap};

constexpr auto names_of(StopKind) { return std::array{"forced", "forced-finish", "heap"}; }

template <class T>
class ByKind {
 public:
  T& operator[](StopKind kind) { return items_[static_cast<std::size_t>(kind)]; }
  const T& operator[](StopKind kind) const { return items_[static_cast<std::size_t>(kind)]; }

 private:
  std::array<T, kStopKinds.size()> items_;
};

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
  Distribution cycle_pause;     // all the pauses of each concurrent collection that began here
  std::size_t collections = 0;  // that began here
  std::size_t timed_out = 0;
  std::size_t fewest_in_a_run = std::numeric_limits<std::size_t>::max();
  PhaseTotals totals;
  std::map<PlaceKey, Place> places;
  StopRecord worst;  // the longest pause

  std::size_t size() const { return ttsp.all.size(); }
  void merge(const Series& other);
};

using SeriesByKind = ByKind<Series>;

// Makes the series of one run, from its stops in order.
class SeriesBuilder {
 public:
  void add(const StopRecord& stop);
  SeriesByKind finish(const RunRecord& run) &&;

 private:
  // The latest concurrent collection.
  struct Cycle {
    StopKind kind;
    std::int64_t pause_ns;
    std::int64_t paused_until_ns;
    bool finished = false;
    bool timed_out = false;
  };

  bool finishes_marking(const StopRecord& stop) const;
  void close_cycle();

  SeriesByKind series_;
  ByKind<std::vector<std::int64_t>> given_up_ns_;
  std::optional<Cycle> cycle_;
};

}  // namespace stw::lab
