// What a stop means for goroutines: stop/ knows only mutators, so their roots are seen to here.
// <stwlab/runtime/collector_support.h> declares the side of the goroutine that asks for a stop.
#pragma once

#include "runtime/scheduler/machine.h"

namespace stw::rt {

// Saves the running goroutine's roots and stands still. It keeps its thread, its P and its slice.
void stop_in_place(Machine& m);

// For a thread that will never run again. Its P, if it has one, counts as stopped from now on, and
// its goroutine's roots begin at `roots`.
void stop_for_good(void* roots);

}  // namespace stw::rt
