// Asking a mutator to stop. <stwlab/policy.h> declares the tools that a policy has for this.
#pragma once

#include <stwlab/policy.h>

#include "runtime/mutator/signals.h"
#include "runtime/observe/stop_log.h"

namespace stw::rt {

// As send_signal(), for the thread that is running `mutator`, with the signal counted and traced.
void signal_mutator(const Mutator& mutator, SignalRequest request);

// The entry of the stop that a signal with these requests counts toward, or null.
StopEntry* stop_served_by(std::uint32_t requests);

}  // namespace stw::rt
