#pragma once

#include <stwlab/run.h>

#include "records/run_record.h"

namespace stw::lab {

// What stw::run is given for `run`, of which only the identity and the settings need be filled in.
Config config_for(const RunRecord& run);

// The policies and the collectors that this process has: the built-in ones, and those of the
// modules that it has loaded.
Declarations registered_so_far();

// The one value of the setting watch_ns that is no number.
inline constexpr const char* kWatchToTheEnd = "end";

// The descriptor on which the runner answers. It reads its request from standard input.
inline constexpr int kReplyDescriptor = 3;

}  // namespace stw::lab
