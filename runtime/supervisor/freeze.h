// The last stop of a run, which never restarts.
#pragma once

#include "runtime/base/ending.h"

namespace stw::rt {

// The program goes on to use malloc and stdio, so at first a goroutine is frozen only in its own
// code, holding no lock. One that never gets there is frozen where it is.
void freeze(const Ending& ended);

}  // namespace stw::rt
