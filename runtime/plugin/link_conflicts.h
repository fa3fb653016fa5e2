// Some faults show only in two files together: one makes a type on the heap, and the other keeps a
// pointer to that type where no collector can follow it. Each of the two defines a symbol whose
// name is the message, so that the linker reports a multiple definition.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Where a raw pointer is kept that must not lead into the heap.
enum class Hideout { kHeapObject, kThreadLocal, kPackedMember };

// This file makes `type` on the heap.
void declare_made(tree type);

// This file keeps a pointer to `type` in `hideout`, at `where`.
void forbid_making(tree type, Hideout hideout, location_t where);

// Lets the linker check the promise of the option no-heap-elsewhere.
void declare_heap_use(bool makes_objects, bool no_heap_elsewhere);

}  // namespace stw::plugin
