// Which CPU each thread runs on.
#pragma once

#include "runtime/mutator/mutator.h"

namespace stw::rt {

// Notes the CPUs that the process may use, before any thread is bound.
void start_placement();

// For Settings::pin. `thread` may be asleep.
void bind_to_cpu(MutatorThread& thread, const Mutator& mutator);

// Moves the calling thread to a free CPU if it shares its own with another running mutator. Linux
// often wakes a thread on its waker's CPU when the idle one is a halted virtual CPU, and takes
// milliseconds to part them; every stop in that time would wait for the OS. Call it only if
// there are CPUs to spare.
void leave_shared_cpu();

}  // namespace stw::rt
