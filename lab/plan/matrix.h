// The values that an experiment gives to each of its dimensions, parsed and multiplied out.
#pragma once

#include "lab/plan/choices.h"

namespace stw::lab {

// Every combination of policy, collector, Ps and settings, as requests with no workload yet.
// `stops` is among the settings only if the experiment gives it.
std::vector<RunRecord> runtime_matrix(const Experiment& experiment, const Choices& choices);

// Every combination of the values that the experiment sets for this workload, with the defaults of
// the rest. A parameter that follows from the number of Ps is left out.
std::vector<Values> param_matrix(const Experiment& experiment, const WorkloadInfo& workload);

// An option that takes one number.
Value single_value(const Experiment& experiment, std::string_view name, const Value& fallback);
std::int64_t single_count(const Experiment& experiment, std::string_view name,
                          std::int64_t fallback);

// Throws BadInput, naming the sweep file if there is one.
[[noreturn]] void reject(const Experiment& experiment, std::string_view problem);
void check_cell_count(const Experiment& experiment, std::size_t cells);
void check_run_count(const Experiment& experiment, std::size_t runs);

}  // namespace stw::lab
