#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Remembers, for check_heap_types(), the members whose address `function` takes and the casts that
// it makes. Refuses a cast that would put a Ptr in memory that is never scanned.
void note_pointers_into_objects(tree function);

// Refuses a heap object with a pointer that the collector could lose track of, above all a raw one
// to another heap object. Runs once the whole file is parsed, before anything is inlined.
void check_heap_types();

// What check_heap_types() found in this file.
bool has_heap_types();
bool is_heap_type(tree type);

}  // namespace stw::plugin
