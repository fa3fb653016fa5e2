// The globals of checked code, as roots. <stwlab/runtime/collector_support.h> declares the visit.
#pragma once

#include <atomic>

#include "runtime/base/settings.h"

namespace stw::rt {

// Whether any loaded code can allocate on the collected heap. Until then, no global is a root.
STW_INTERNAL inline constinit std::atomic<bool> heap_is_used;

}  // namespace stw::rt
