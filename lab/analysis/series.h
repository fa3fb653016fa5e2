// Stops of one kind, reduced to what tables and figures need: a few numbers for each stop.
#pragma once

#include <array>

#include "lab/analysis/places.h"
#include "lab/analysis/statistics.h"
#include "records/run_record.h"

namespace stw::lab {

// Stops of different kinds are never pooled. The stop that finishes the marking of a concurrent
// collection follows the one that began it, and so tends to wait longer.
enum class StopKind : std::uint8_t { kForced, kForcedFinish, kHeap, kHeapFinish };
inline constexpr std::array kStopKinds{StopKind::kForced, StopKind::kForcedFinish, StopKind::kHeap,
                                       StopKind::kHeapFinish};

constexpr auto names_of(StopKind) {
  return std::array{"forced", "forced-finish", "heap", "heap-finish"};
}

template <class T>
class ByKind {
 public:
  T& operator[](StopKind kind) { return items_[static_cast<std::size_t>(kind)]; }
  const T& operator[](StopKind kind) const { return items_[static_cast<std::size_t>(kind)]; }

 private:
  std::array<T, kStopKinds.size()> items_;
};

// Sums over real stops.
struct PhaseTotals {
  double stops = 0;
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
  // How far each run's median would move if the run had met one long stretch more, or one fewer.
  std::vector<Estimate> run_p50_low;
  std::vector<Estimate> run_p50_high;

  // The confidence interval of the median over runs. There must be at least one run.
  Interval interval() const;
};

// The samples of a forced row are its requests, where the run has any, and otherwise its stops.
struct Series {
  Measure ttsp;
  Measure pause;
  Distribution cycle_pause;     // all the pauses of each concurrent collection that began here
  std::size_t collections = 0;  // that began here
  std::size_t timed_out = 0;
  std::size_t fewest_in_a_run = std::numeric_limits<std::size_t>::max();
  PhaseTotals totals;
  Places places;
  StopRecord worst;  // the longest pause of a real stop

  std::size_t size() const { return ttsp.all.size(); }
  void merge(const Series& other);
};

using SeriesByKind = ByKind<Series>;

// Whether threads that no stop waits for used much of a CPU.
bool has_busy_plain_threads(const RunRecord& run);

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

  // What is kept of each stop until the run's requests are known.
  struct Kept {
    std::int64_t ttsp_ns;
    std::int64_t pause_ns;
    std::uint32_t spells_end;  // its spells lie in spells_, from the previous stop's end to here
    StopKind kind;
    bool timed_out;
  };

  void add_sample(StopKind kind, std::size_t stop, std::int64_t ttsp_ns, std::int64_t deadline_ns);
  bool finishes_marking(const StopRecord& stop) const;
  void close_cycle();

  SeriesByKind series_;
  std::vector<Kept> stops_;
  std::vector<PlacedSpell> spells_;
  std::size_t stops_with_mutators_ = 0;
  std::optional<Cycle> cycle_;
};

}  // namespace stw::lab
