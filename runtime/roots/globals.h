// The globals of checked code, as roots. <stwlab/runtime/collector_support.h> declares the visit.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <atomic>
#include <cstdint>

#include "runtime/base/settings.h"

namespace stw::rt {

// Whether any loaded code can allocate on the collected heap. Until then, no global is a root.
STW_INTERNAL inline constinit std::atomic<bool> heap_is_used;

// Visits the aligned words that lie wholly between the two addresses, if there are any.
void visit_words(std::uintptr_t begin, std::uintptr_t end, RangeVisitor visit);

}  // namespace stw::rt
