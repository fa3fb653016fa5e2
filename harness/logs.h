// From the runtime's logs to a Result, once the goroutines are frozen.
#pragma once

#include <stwlab/run.h>
#include <stwlab/runtime/clock.h>

namespace stw::harness {

// Times count from `origin`. The stops before `first_stop` in the log were made during set-up.
void read_logs(rt::Time origin, std::size_t first_stop, Result& result);

}  // namespace stw::harness
