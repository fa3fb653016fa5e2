#pragma once

#include <stwlab/run.h>

#include "workloads/runner/declarations.h"

namespace stw::detail {

// Sets the workload up inside stw::run, and then calls its on_finish callbacks. A failure is in the
// result's outcome. `params` has a value for each declared parameter.
Result run_workload(const WorkloadInfo& workload, const Values& params, const Config& config);

}  // namespace stw::detail
