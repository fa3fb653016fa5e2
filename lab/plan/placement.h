// Where a loop falls in a cache line can matter more than a check in it does. So --cost links each
// build many times, with its functions in another order and at other offsets.
#pragma once

#include "lab/plan/modules.h"

namespace stw::lab {

// For the compiler, so that the linker can move each function by itself.
inline constexpr const char* kMovableFunctions = "-ffunction-sections";

// The linker script for `build`, which has a placement. The same build always gets the same script,
// and any two builds get unrelated ones, even for the same placement.
std::string placement_script(const Build& build);
// Puts that script in the cache, and returns the compiler's flags that link with it.
Strings placement_flags(const Build& build);

}  // namespace stw::lab
