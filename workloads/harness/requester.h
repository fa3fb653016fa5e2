// Forced stops, asked for at moments that have nothing to do with what the workload is doing.
#pragma once

#include <stwlab/run.h>

#include <atomic>
#include <cstddef>
#include <limits>

#include "runtime/clock.h"

namespace stw::harness {

// How far a run has got. Its goroutine writes it, and may be frozen at any point.
struct Progress {
  bool setting_up = false;
  rt::Time measuring_since{};
  std::size_t set_up_stops = 0;  // the stops before this one in the log were made during set-up
  std::size_t warm_stops = 0;    // the requester's stops before this one are warm-up
  rt::Duration gap{};
};

// Takes over the calling goroutine and its P, makes config.stops stops, and ends the run.
[[noreturn]] void request_stops(const Config& config, Progress& progress);

}  // namespace stw::harness
