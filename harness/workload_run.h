#pragma once

#include <stwlab/goroutine.h>
#include <stwlab/run.h>

#include <deque>

#include "records/declarations.h"

namespace stw::detail {

// Filled while a module loads.
std::deque<WorkloadInfo>& declared_workloads();

// Sets the workload up inside stw::run, and then calls its on_finish callbacks. A failure is in the
// result's outcome. `params` has a value for each declared parameter.
WorkloadResult run_workload(const WorkloadInfo& workload, const Values& params,
                            const Config& config);

}  // namespace stw::detail
