#pragma once

#include "runtime/plugin/emit.h"

namespace stw::plugin {

// As a spacing, this leaves counted loops with no poll, and the others with the default one.
inline constexpr unsigned kNever = 0;

// Polls the cycles of the current function, so that none runs for much more than `spacing`
// instructions, or for more than one iteration if that is longer, without a poll.
void insert_polls(Check poll, unsigned spacing);

}  // namespace stw::plugin
