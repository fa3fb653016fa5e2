// Which CPU each M runs on.
#pragma once

#include "runtime/scheduler/machine.h"

namespace stw::rt {

// Notes the CPUs that the process may use, before any thread is bound.
void start_placement();

// For Settings::pin. `m` may be asleep.
void bind_to_cpu(Machine& m, const Processor& p);

// Moves the calling thread to a free CPU if it shares its own with another running P. Linux often
// wakes a thread on its waker's CPU when the idle one is a halted virtual CPU, and takes
// milliseconds to part them; every stop in that time would wait for the OS.
void leave_shared_cpu();

}  // namespace stw::rt
