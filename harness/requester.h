// The goroutine that makes the forced stops, when request_schedule.h says that they are due.
#pragma once

#include <stwlab/run.h>

#include <cstddef>
#include <optional>

#include "harness/request_schedule.h"
#include "runtime/observe/stop_log.h"

namespace stw::harness {

// Collects a few times, so that no measured stop pays for the collector's first use.
void warm_up();

// The run may freeze its goroutine at any point outside a Region, so it changes only inside one.
class Requester {
 public:
  // Takes over the calling goroutine and its P, makes the requests, and ends the run.
  [[noreturn]] void run(const Config& config);

  // Once the run is over. `first_stop` is the index in the log of the first of result.stops.
  void report(rt::Time origin, rt::Time end, std::size_t first_stop, Result& result);

 private:
  // Shows the schedule the stops that it has not seen. Returns the last of them, if there is one.
  const rt::StopEntry* catch_up();
  void let_everyone_resume();

  std::optional<RequestSchedule> schedule_;
  std::size_t seen_stops_ = 0;
};

}  // namespace stw::harness
