// Where the numbers of a file go: a graph with an edge for each assignment, argument and result.
//
// A node is a *place*. Variables, parameters and temporaries are places, and so is a function, for
// its result. A member is one place for all objects, and a type stands for all that is reached
// through a plain pointer to it. The order of statements and the caller are ignored.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

struct Flow {
  tree from;
  tree to;
  // Whether an address would no longer look like one after this step, or did not before it.
  bool disguises;
  location_t where;
};

struct IntegerFlows {
  std::vector<Flow> flows;
  // The casts of a pointer to a heap type into a number, and back. Their pointer end is null.
  std::vector<Flow> from_pointers;
  std::vector<Flow> to_pointers;
};

// Call after check_heap_types(). The places are valid until GCC next collects its garbage.
IntegerFlows trace_integers();

}  // namespace stw::plugin
