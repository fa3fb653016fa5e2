#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Gives a site to every cycle of the current function that has no check. It runs once the blocks
// are in their final order, and have their alignments.
void place_patch_sites();

// Takes the sites that were just placed out of their loops, where it can. It runs after the unwind
// tables have been worked out, so that they cover the sites as they do the loops.
void hoist_patch_sites();

}  // namespace stw::plugin
