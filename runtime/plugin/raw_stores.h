// A write barrier for the stores that do not go through Ptr's assignment.
//
// A collector that marks beside the program scans a goroutine's stack some time after its snapshot.
// Meanwhile another goroutine may write over a pointer there, through a reference that it was
// given. And a memcpy to a void* may write over a Ptr in a heap object.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// The pass runs before SSA form and inlining, while every store still has the type of its source.
// With `no_heap_elsewhere`, only pointers to this file's heap types can lead into the heap.
opt_pass* make_raw_stores_pass(bool no_heap_elsewhere);

}  // namespace stw::plugin
