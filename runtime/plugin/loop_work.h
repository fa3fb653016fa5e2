// Estimates of how long a loop runs, in instructions.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// One iteration, with every branch taken and the inner loops run to their end. Empty if that may
// exceed `limit`, or cannot be known because the loop calls a function or holds assembly.
std::optional<unsigned> iteration_work(class loop* loop, unsigned limit);

// The same for all the iterations that GCC cannot rule out.
std::optional<unsigned> whole_work(class loop* loop, unsigned limit);

}  // namespace stw::plugin
