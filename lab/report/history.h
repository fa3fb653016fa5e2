// The single stops that the page shows over time. However many there are, only a bounded number is
// kept.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

struct NumberedStop {
  std::size_t index;  // in its run, from 0
  StopRecord stop;
};

// Of every `stride` stops in a row it keeps the first, which is a fair sample, and the one with the
// longest pause, so that no spike is lost.
class RunHistory {
 public:
  void add(const StopRecord& stop);
  // Doubles the stride.
  void thin();

  const std::vector<NumberedStop>& kept() const { return kept_; }
  std::size_t stops() const { return stops_; }
  std::size_t stride() const { return stride_; }
  std::int64_t longest_pause_ns() const { return longest_pause_ns_; }
  // A measure of the memory that the kept stops take, and of their room in the page.
  std::size_t weight() const { return weight_; }

 private:
  bool make_room_for(std::size_t index, const StopRecord& stop);

  std::vector<NumberedStop> kept_;
  std::size_t stops_ = 0;
  std::size_t stride_ = 1;
  std::size_t weight_ = 0;
  std::int64_t longest_pause_ns_ = 0;
};

struct ShownRun {
  RunHistory history;
  const Cell* cell = nullptr;
  std::uint64_t seed = 0;
  std::int64_t wall_ns = 0;
  std::map<std::pair<std::string, int>, std::string> source_lines;  // by file and line
};

class Histories final : public StopObserver {
 public:
  Histories();

  void add(const StopRecord& stop) override;
  std::size_t end_run(const RunRecord& run) override;
  void place_run(std::size_t number, const Cell& cell) override;

  // Call it after the last file. The runs come in the order in which they were read.
  std::vector<ShownRun> finish();
  // Those that had stops and no fault, whether or not there was room for them.
  std::size_t runs_with_stops() const { return placed_; }

 private:
  void trim();

  RunHistory current_;
  std::map<std::size_t, ShownRun> runs_;
  std::size_t last_number_ = 0;
  std::size_t placed_ = 0;
  std::size_t weight_ = 0;
  // Once runs of some weight have had to be thinned, later ones are thinned as they are read.
  std::size_t most_for_a_run_;
};

}  // namespace stw::lab
