// Runs pooled into cells: what every table and figure is made from.
#pragma once

#include <stwlab/run.h>

#include <set>

#include "lab/analysis/identity.h"
#include "lab/analysis/series.h"
#include "lab/analysis/utilisation.h"

namespace stw::lab {

struct SetUpStop {
  StopRecord stop;
  std::string source_line;
};

// A policy or a collector as tables and figures show it.
struct Shown {
  // The built-in ones count from 0 in the order of `stwlab list`, and all others follow by name.
  std::size_t position = 0;
  // It has the version only if the results hold several versions of the file.
  std::string name;

  auto operator<=>(const Shown&) const = default;  // NOLINT(modernize-use-nullptr): its own 0
};

// What a run uses up. Times are in nanoseconds, and memory is in bytes.
enum class Resource : std::uint8_t { kWall, kCpu, kCollectorCpu, kPeakMemory };

// Absent if the run did not record it.
std::optional<double> use_of(const RunRecord& run, Resource resource);
// Whether the load came to its own end, so that what the run used is what the whole load needs.
bool has_finished(const RunRecord& run);

struct Cell {
  Identity identity;
  Shown policy;  // Dataset::sort() sets this and the next
  Shown collector;
  // To save memory these have lost their stops, requests and stalls, and only the first keeps its
  // parameters, settings and context.
  std::vector<RunRecord> runs;
  std::vector<double> stopped_ns;   // for each of `runs`, while the whole world stood still
  SeriesByKind series;              // from the runs that had no fault
  std::vector<double> utilisation;  // the least over the runs, for each of utilisation_windows()
  // The next three also leave out the runs that had a fault.
  double wall_ns = 0;
  double stalled_ns = 0;  // while at least one P was in a stall
  std::optional<SetUpStop> longest_set_up_stop;

  const RunRecord& first() const { return runs.front(); }
  bool stalls_matter() const { return stalled_ns > 0.05 * wall_ns; }
  std::size_t sound_runs() const;  // those that had no fault
  // Each run's figure, leaving out the runs that had a fault or gave none.
  std::vector<Estimate> metric(const std::string& name) const;
  // Each finished run's figure, where it has one. Forced stops, if there were any, are part of it.
  std::vector<Estimate> use(Resource resource) const;
};

// Whether some run that had no fault was.
bool is_oversubscribed(const Cell& cell);

// The stops of one cell that are of one kind. A cell without stops has one row, which is empty.
struct Row {
  const Cell* cell;
  StopKind kind;

  const Series& series() const { return cell->series[kind]; }
  // What follows the cell's label. Plain forced stops need nothing.
  std::string suffix() const;
  // Why an empty row has no figure.
  std::string why_empty() const;
};

struct FileSummary {
  Values context;
  std::set<std::size_t> repeated_runs;  // the positions of those that an earlier file held too
};

// Sees the stops that a Dataset reads from a file and does not keep.
class StopObserver {
 public:
  virtual ~StopObserver() = default;
  virtual void add(const StopRecord& stop) = 0;
  // Follows the run's stops. Returns the number by which place_run() is to name the run.
  virtual std::size_t end_run(const RunRecord& run) = 0;
  // May come after later runs have ended, and never comes for a run that an earlier file held too.
  virtual void place_run(std::size_t number, const Cell& cell) = 0;
};

class Dataset {
 public:
  // Utilisation is optional, since it takes as long to compute as all the rest.
  explicit Dataset(bool with_utilisation = false) : with_utilisation_(with_utilisation) {}

  void add(RunRecord&& run);
  // A run that an earlier file held too is counted once. Throws BadInput.
  FileSummary add_file(const std::string& path, StopObserver* observer = nullptr);

  // Puts the cells in the order of tables. Call it after the last run has been added. Workloads
  // that are not in `workload_order` are sorted by name.
  void sort(const Strings& workload_order = {});
  const std::vector<const Cell*>& cells() const { return sorted_; }
  std::vector<Row> rows() const;
  // The runs that --cost adds form cells apart, which are in neither cells() nor rows(). They have
  // no forced stops, and their policy may be kBaseline. cost.h compares them.
  const std::vector<const Cell*>& timed_cells() const { return sorted_timed_; }
  std::vector<const Cell*> all_cells() const;
  bool empty() const { return cells_.empty() && timed_.empty(); }
  // For each machine, by its name, the context of the first run on it.
  const std::map<std::string, Values>& machines() const { return machines_; }
  bool has_faults() const;

  // Whether cells differ in it. Parameters, settings and source count only within one workload.
  bool varies(const Dimension& dimension, const Cell& cell) const;
  // Whether the results hold several versions of the cell's own policy or collector. `dimension` is
  // kPolicy or kCollector.
  bool has_versions(const Dimension& dimension, const Cell& cell) const;
  // The workload, and the dimensions that vary, but for those in `except`.
  std::string label(const Cell& cell, const std::set<Dimension>& except = {}) const;
  std::string label(const Row& row, const std::set<Dimension>& except = {}) const;

 private:
  struct Digest;
  const Cell& pool(Digest&& digest);
  void name_all(const Dimension& dimension, const Strings& built_in, Shown Cell::* shown);
  void note_what_varies(const std::vector<const Cell*>& cells);

  bool with_utilisation_;
  std::map<Identity, Cell> cells_;
  std::map<Identity, Cell> timed_;
  std::vector<const Cell*> sorted_;
  std::vector<const Cell*> sorted_timed_;
  std::map<std::string, Values> machines_;
  std::set<std::string> fingerprints_;
  std::set<std::pair<std::string, Dimension>> varying_;  // with the workload, or "" for all
  bool mixed_kinds_ = false;
  // The versioned names that there are for each name of a policy or a collector.
  std::map<std::pair<Dimension, std::string>, std::set<Value>> versions_;
};

}  // namespace stw::lab
