// A write barrier for raw pointers to the heap.
//
// A collector that marks beside the program scans a goroutine's stack some time after its snapshot.
// Meanwhile another goroutine may write over a pointer there, through a reference that it was
// given.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// The pass runs before SSA form and inlining, while every store still has the type of its source.
opt_pass* make_raw_stores_pass();

}  // namespace stw::plugin
