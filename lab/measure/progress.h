#pragma once

#include <chrono>

#include "lab/plan/plan.h"

namespace stw::lab {

// A line on standard error. It changes only between runs, so as not to disturb them.
class Progress {
 public:
  Progress(const std::vector<Job>& jobs, bool announce);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void start(const Job& job);
  void finish(const Job& job);
  // In place of those two, for a job that will not be run.
  void skip(const Job& job);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  struct Tally {
    std::size_t left = 0;
    std::size_t done = 0;
    double seconds = 0;

    double mean() const { return seconds / static_cast<double>(done); }
  };

  std::string time_left() const;

  std::map<const PlannedCell*, Tally> cells_;
  Tally all_;
  Clock::time_point started_;
  bool terminal_;
  bool announce_;
  bool shown_ = false;
};

}  // namespace stw::lab
