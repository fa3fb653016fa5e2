// The waits of forced requests, each split into the part that a stop pays once and the part that
// every further thread would have a draw of. projection.h puts them together again.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

struct SplitWait {
  std::int64_t once_ns = 0;    // the requester's own: a broadcast, its delays, seeing the arrival
  std::int64_t thread_ns = 0;  // until the last thread came, with the sending of its own signal
  std::size_t stop = 0;        // equal for the requests that shared one
  int mutators = 0;            // that the stop had to ask
  int signals = 0;
  bool timed_out = false;
};

// Of one cell, from its runs that had no fault and a CPU for every thread.
struct Waits {
  std::vector<SplitWait> requests;
  Distribution signal_ns;  // to send one, for each stop that timed its signals
  int threads = 0;         // that each stop stands for
  std::size_t runs = 0;
  double watched_ns = 0;
  bool several_late_threads = false;

  void merge(const Waits& other);
};

class WaitCollector final : public StopObserver {
 public:
  void add(const StopRecord& stop) override;
  std::size_t end_run(const RunRecord& run) override;
  void place_run(std::size_t number, const Cell& cell) override;

  // Null if the cell has no such run with a forced request.
  const Waits* of(const Cell& cell) const;

 private:
  struct Stop {
    std::int64_t ttsp_ns;
    // The threads' part of the wait lies between these two, which count from the request.
    std::int64_t from_ns;
    std::int64_t until_ns;
    int mutators;
    int signals;
    bool timed_out;
    bool is_forced;
  };

  void add_request(std::size_t stop, std::int64_t ttsp_ns);

  std::vector<Stop> stops_;  // of the run that is being read
  std::size_t earlier_stops_ = 0;
  Waits current_;
  std::vector<Waits> ended_;
  std::map<const Cell*, Waits> cells_;
};

}  // namespace stw::lab
