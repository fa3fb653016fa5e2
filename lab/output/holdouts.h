// Who held the world up, and what to do about it.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

struct RankedLoop {
  Loop loop;
  std::string workload;
  Strings policies;
  std::string advice;
};

// Over all cells, by the waiting that each caused.
std::vector<RankedLoop> rank_loops(const Dataset& dataset, std::size_t most);

// For example, "no safepoint".
std::string cause_in_words(Cause cause);
// "workloads/spin.cc:11", or what is known short of that.
std::string location(const Holdout& holdout);
// "spinner workloads/spin.cc:11 (no safepoint)".
std::string describe_holdout(const Holdout& holdout);
// The same for the loop that cost these stops most; empty if none was late.
std::string held_up_by(const Series& series);

// "1.2s in 200 stops under none, sysmon".
std::string describe_waiting(const RankedLoop& ranked);
// The source of the loop's heaviest lines, with their shares if there are several.
Strings describe_lines(const Loop& loop);
// Empty if none was sent.
std::string describe_signals(const Loop& loop);
// Innermost first.
Strings describe_stack(const Holdout& holdout, std::size_t most);

// The ranking and its advice, for the terminal.
std::string holdouts_text(const Dataset& dataset);

}  // namespace stw::lab
