#pragma once

namespace stw::plugin {

// Refuses a heap object with a pointer that the collector could lose track of, above all a raw one
// to another heap object. Runs once the whole file is parsed, before anything is inlined.
void check_heap_types();

}  // namespace stw::plugin
