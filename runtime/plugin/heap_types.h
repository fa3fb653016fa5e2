// A *heap type* is one that a pointer into the heap can point to: a type that the file gives to
// stw::gc::make or make_array, a class that is a base or a member of one, the type of a member
// whose address is taken, or what an array of numbers is cast to.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Finds the heap types. Refuses a heap object with a pointer that the collector could lose track
// of, above all a raw one to another heap object. Runs once the whole file is parsed, before
// anything is inlined.
void check_heap_types();

// The rest answer for this file, after check_heap_types(). Each type is an essence.

bool has_heap_types();

// Whether `type` is given to make or make_array.
bool is_made(tree type);

// Whether `type` is made, or is a class inside something that is.
bool is_part_of_heap_object(tree type);

// True of void too, if the program turns a pointer to a heap type into a void*.
bool is_heap_type(tree type);

}  // namespace stw::plugin
