// Tools for a function's body as GIMPLE statements.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Leaves out PHIs. `visit` must not add or remove statements.
void for_each_statement(function* body, const std::function<void(gimple* statement)>& visit);

// The same for every function of the file that is not library code. Call it once the file is parsed
// and before anything is inlined.
void for_each_program_statement(const std::function<void(tree function, gimple* statement)>& visit);

// The assignment that defines `value`, or null if it is no temporary or comes from a call.
gassign* assignment_of(tree value);

}  // namespace stw::plugin
