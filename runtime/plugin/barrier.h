// The instructions of the barrier for raw stores. runtime/roots/overwrite.cc has the other half.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

enum class Overwrite {
  kAssignment,
  kBytes,        // memcpy, memset, or a memmove of a type that cannot be in a heap object
  kUntypedMove,  // a memmove that may shift Ptrs within a heap object
  kAtomicStore,
  kExchange,
  kCompareExchange,
};

// Has `statement` first hand what it overwrites to a collector that is marking. The current
// function must not be in SSA form yet.
void add_barrier(gimple* statement, Overwrite kind);

}  // namespace stw::plugin
