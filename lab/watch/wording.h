// What the tables and messages say of a watched program, where a workload's words would mislead.
#pragma once

#include "lab/analysis/places.h"
#include "lab/support/text.h"
#include "watch/channel.h"

namespace stw::lab {

// What a watched run has in place of a policy.
inline constexpr const char* kWatchPolicy = "watch";

// Among a watched run's metrics, where they are not zero.
inline constexpr const char* kMissedStops = "missed_stops";
inline constexpr const char* kUnfinishedStops = "unfinished_stops";
inline constexpr const char* kOtherProcesses = "other_processes";
inline constexpr const char* kRefusedHolds = "refused_holds";

inline constexpr const char* kWatchedStallNote =
    "stalled: the share of the run in which a thread held Boehm's lock to clear marks or to sweep, "
    "just before or after a stop.";

inline bool is_watched(const RunRecord& run) {
  return run.preempt == kWatchPolicy && !run.preempt_source;
}

std::string why_not_watched(watch::Reach reach);
// What limits the figures of a watched run.
Strings watch_caveats(const RunRecord& run);
std::string watch_advice(const Loop& loop);

}  // namespace stw::lab
