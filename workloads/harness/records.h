// From the runtime's logs to a Result, once the goroutines are frozen.
#pragma once

#include <stwlab/run.h>

#include "workloads/harness/requester.h"

namespace stw::harness {

void read_logs(const Progress& progress, Result& result);

}  // namespace stw::harness
