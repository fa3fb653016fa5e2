// memcpy, memmove, memset and placement new can write over a Ptr without assigning to it.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Gives those of `function` a write barrier. runtime/roots/overwrite.cc has the other half.
void add_barriers_to_overwrites(tree function);

}  // namespace stw::plugin
