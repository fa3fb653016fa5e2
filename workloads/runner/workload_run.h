#pragma once

#include <stwlab/goroutine.h>
#include <stwlab/run.h>

#include "workloads/runner/declarations.h"

namespace stw::detail {

struct WorkloadResult : Result {
  std::vector<std::string> workload_metrics;  // those of `metrics` that the workload itself set
};

// Sets the workload up inside stw::run, and then calls its on_finish callbacks. A failure is in the
// result's outcome. `params` has a value for each declared parameter.
WorkloadResult run_workload(const WorkloadInfo& workload, const Values& params,
                            const Config& config);

}  // namespace stw::detail
