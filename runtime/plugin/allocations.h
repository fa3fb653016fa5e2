// The linker sends checked code's calls of malloc and operator new to the runtime, which makes each
// block a root. This spares the blocks whose type proves that they need not be.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

void spare_pointer_free_blocks(tree function);

// Refuses a definition of malloc, operator new or their kin, which only this program would call.
void refuse_replaced_allocator(tree function);

}  // namespace stw::plugin
