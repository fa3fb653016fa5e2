#pragma once

#include "runtime/plugin/emit.h"

namespace stw::plugin {

// Puts a poll on every cycle of the current function that has no check yet, but for the loops whose
// headers are `spared`.
void poll_cycles(Check poll, const std::set<basic_block>& spared);

// The last line that runs before `way` is taken.
location_t line_before(edge way);

}  // namespace stw::plugin
