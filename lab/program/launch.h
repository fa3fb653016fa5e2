// One run of a program. Its process measures itself: the runtime that it was linked with finds the
// request and the place for the reply through the environment.
#pragma once

#include "lab/plan/plan.h"
#include "lab/program/streams.h"

namespace stw::lab {

Exit run_program(const PlannedCell& cell, std::FILE* request, std::FILE* reply,
                 ProgramStreams& streams, std::chrono::nanoseconds time_limit);

// Corrects `run` by how the process ended, which the reply cannot know. Throws BadInput if the
// program succeeded and measured nothing.
void judge_ending(const PlannedCell& cell, const Exit& exit, bool has_replied, RunRecord& run);

}  // namespace stw::lab
