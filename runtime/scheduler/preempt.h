// What a goroutine does once it has been reached: by a failed check, by a call into the runtime,
// by releasing a lock, or by a signal.
#pragma once

#include "runtime/scheduler/machine.h"

namespace stw::rt {

// Whether `address` lies in the goroutine's stack. It may stop only there: on another stack, such
// as a signal's, nobody knows how far down its own is in use.
bool is_on_stack(const Goroutine& g, const void* address);

// `in_handler` says that the signal interrupted one of the program's own handlers.
void answer_signal(Machine& m, bool may_end_slice, bool in_handler);

// Answers what was put off while the goroutine held locks: the end of its time slice, or of the
// run. `caller` is the code that released the last of them, if that is known.
void answer_at_unlock(const void* caller);

}  // namespace stw::rt
