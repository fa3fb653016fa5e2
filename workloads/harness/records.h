// From the runtime's logs to a Result, once the goroutines are frozen.
#pragma once

#include <stwlab/run.h>

#include <string>

#include "workloads/harness/requester.h"

namespace stw::harness {

void read_logs(const Progress& progress, Result& result);

// Where the parked goroutines are, for the report of a deadlock.
std::string describe_sleeping_goroutines();

}  // namespace stw::harness
