// One stop, as a lane for each P.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

enum class Doing : std::uint8_t { kRunning, kHoldingOut, kStopped, kWaiting, kCollecting, kAway };

inline constexpr std::array kDoingNames{"running",    "holding out",
                                        "stopped",    "waiting for the others",
                                        "collecting", "idle or in a syscall"};

struct Span {
  std::int64_t from_ns;
  std::int64_t to_ns;
  Doing doing;
};

struct Lane {
  std::string name;
  std::vector<Span> spans;  // from the request to the end of the pause, with no gaps
  std::string remark;
};

// Gives at most `most` lanes, which always include those of the requester and the holdout.
std::vector<Lane> lanes_of(const StopRecord& stop, std::size_t most, bool of_program = false);
// "given up after 200ms, held up by ...".
std::string describe_stop(const StopRecord& stop);

// The longest stop of each row, for the terminal.
std::string scenes_text(const Dataset& dataset);

}  // namespace stw::lab
