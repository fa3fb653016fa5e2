// The side of a request that answers it, in the runner or in a program.
#pragma once

#include <cstdio>

#include "records/run_record.h"

namespace stw::lab {

// The run to be made, without measurements. It is never freed: the process is about to end, and a
// run can hold millions of records.
RunRecord& read_request(std::FILE* request);

// Loads a workload, a policy or a collector.
void load_module(const char* path);

// Fills `run` in with what was measured, and writes it.
void write_reply(std::FILE* reply, RunRecord& run, detail::WorkloadResult measured);

// Runs no destructors and no atexit handlers, since a frozen thread may hold any lock that they
// would take. That includes the lock of stdout.
[[noreturn]] void leave(int status);

}  // namespace stw::lab
