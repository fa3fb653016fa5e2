// Measuring, one fresh process for each run.
#pragma once

#include "lab/plan/plan.h"
#include "lab/program/streams.h"

namespace stw::lab {

// `on_output` gets what a workload's process prints as it comes, unless it is null. A program needs
// `streams` instead.
RunRecord measure_one(const Job& job, const std::function<void(std::string_view)>& on_output,
                      ProgramStreams* streams = nullptr);

// Describes the machine, and measures the time-to-safepoint of a world in which nothing runs.
Values measure_context();

// Keeps the text of the lines that the run's holdouts name. Relative paths start at `directory`.
void quote_source_lines(RunRecord& run, const fs::path& directory);

// Runs the jobs in order, and shows the progress. A crash or a hang is a record like any other.
// With `announce`, a standard error that is no terminal gets a line for each run. Programs write
// their standard output to the descriptor `program_output`.
void measure(const std::vector<Job>& jobs, const Values& context, bool announce, int program_output,
             const std::function<void(RunRecord&&)>& on_run);

}  // namespace stw::lab
