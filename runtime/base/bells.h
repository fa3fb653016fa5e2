// How the rest of the runtime wakes the two threads that watch over a run.
#pragma once

#include <stwlab/runtime/futex.h>

#include "runtime/base/settings.h"

namespace stw::rt {

STW_INTERNAL inline constinit Doorbell supervisor_bell;
STW_INTERNAL inline constinit Doorbell sysmon_bell;

}  // namespace stw::rt
