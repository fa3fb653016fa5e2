// Who held the world up, and what to do about it.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

struct RankedPlace {
  Place place;
  std::string workload;
  Strings policies;
};

// Over all cells, by the waiting that each caused.
std::vector<RankedPlace> rank_places(const Dataset& dataset, std::size_t most);

// "no safepoint".
std::string cause_in_words(Cause cause);
std::string advice_for(Cause cause);
// "workloads/spin.cc:11", or what is known short of that.
std::string location(const Holdout& holdout);
// "spinner workloads/spin.cc:11 (no safepoint)".
std::string describe_holdout(const Holdout& holdout);
// The same for the place that cost these stops most; empty if none was late.
std::string held_up_by(const Series& series);

// "1.2s in 200 stops under none, sysmon".
std::string describe_waiting(const RankedPlace& ranked);
// Empty if none was sent.
std::string describe_signals(const Place& place);
// Innermost first.
Strings describe_stack(const Holdout& holdout, std::size_t most);

// The ranking and its advice, for the terminal.
std::string holdouts_text(const Dataset& dataset);

}  // namespace stw::lab
