// Heap pointers that the program keeps as numbers. A number counts as an address only if the file
// both casts it from a pointer to a heap type and casts it back, so a hash or an identifier that is
// made from a pointer does not.
#pragma once

namespace stw::plugin {

// Refuses an address that no collector could recognise, or that is kept in a heap object, where no
// barrier covers it. Call after check_heap_types().
void check_addresses_in_integers();

// Whether that found an address in an integer that another goroutine could write to.
bool keeps_addresses_in_integers();

}  // namespace stw::plugin
