// Threads that sleep on a lock or condition of libc's, or for input, with a P in hand.
//
// Such a thread holds up stops, which is a finding. But the goroutine that would wake it may be
// waiting for that very P. So when goroutines starve, sysmon signals the thread, and the handler
// goes on with the interrupted syscall as if inside stw::blocking. The code that made the call
// sees no difference, and so this serves every kind of lock, those inside libc too.
#pragma once

#include "runtime/scheduler/machine.h"

namespace stw::rt {

// For sysmon. Returns whether it has asked a thread to give up its P.
bool relieve_sleeping_threads(Time time);

// For the signal handler. Does nothing if the thread has left the wait that sysmon saw.
void wait_without_processor(Machine& m, Interrupted& interrupted);

}  // namespace stw::rt
