// The other checks go by types, so they need to know where the program changes a pointer's type.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Remembers the pointer casts of `function`, and the members whose address it takes. Refuses a cast
// that would put a Ptr in memory that is never scanned.
void note_casts(tree function);

// The rest answer for the functions seen so far. Each type is an essence.

bool is_address_taken(tree member);

// Whether a pointer to `source` may be cast to one to `target`, at once or by way of a void*. Casts
// from a class are left out: they lead to a base, to a member or back, which are known already.
bool is_reinterpreted(tree source, tree target);

// Whether the program turns a pointer to `type` into a void*, other than to pass it to libc.
bool is_erased(tree type);

// Whether the program takes memory that holds pointers for bytes, or hands it around as a void*.
bool views_pointers_as_bytes();

}  // namespace stw::plugin
