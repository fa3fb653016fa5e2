// Measuring a program that has its own main and its own threads.
#pragma once

#include <stwlab/run.h>

namespace stw::harness {

// As stw::run, on a thread that is none of the program's. `start` is called on the requester when
// measuring is about to begin, and returns once the program's first thread has been adopted. The
// run ends when rt::report_ending or rt::report_failure is called, or at a limit of `config`.
Result run_program(const Config& config, const std::function<void()>& start);

}  // namespace stw::harness
