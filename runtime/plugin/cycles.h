#pragma once

#include "runtime/plugin/emit.h"

namespace stw::plugin {

using Blocks = std::set<basic_block>;

// Whether `callee` is a function that certainly starts with a check. One that the linker could take
// from another file might have been compiled without.
bool starts_with_check(tree callee);

// Whether some way from the target of `back` to its source avoids all of `checked` and `polled`.
bool closes_unchecked_cycle(edge back, const Blocks& checked, const std::set<edge>& polled = {});

// Puts a poll on every cycle of the current function that has no check yet, but for the loops whose
// headers are `spared`.
void poll_cycles(Check poll, const Blocks& spared);

// The last line that runs before `way` is taken.
location_t line_before(edge way);

}  // namespace stw::plugin
