// What a file tells the runtime as it is loaded, so that a collector scans no more than it must.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Looks for casts of pointers to integers, and for calls of Boehm's own allocators.
void note_what_to_announce(tree function);

// Writes those, and the table of globals that hold no pointers, to the end of the assembly.
void write_announcements();

}  // namespace stw::plugin
