// The attribute stw_unchecked, which leaves a function without checks, as Go's nosplit does.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

void register_unchecked_attribute();

bool gets_checks(tree function);

// Forbids inlining an unchecked function, unless it is always_inline, since its loops would get the
// caller's polls. Runs before anything is inlined.
void keep_unchecked_functions_apart();

}  // namespace stw::plugin
