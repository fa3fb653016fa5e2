// The runs that --cost adds to a plan. docs/cost.md gives the method.
#pragma once

#include "lab/plan/plan.h"

namespace stw::lab {

// Whether `experiment` asks for them. Throws BadInput if it has an option of theirs but does not.
bool wants_timing(const Experiment& experiment);

// Compiles what they need, and returns them by placement. Throws BadInput.
std::vector<TimedRound> timed_rounds(const Experiment& experiment, const Plan& plan);

}  // namespace stw::lab
