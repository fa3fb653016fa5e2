#pragma once

namespace stw::plugin {

// Refuses a heap object with a raw pointer or reference to another, since stores to it would
// bypass the write barrier. Runs once the whole file is parsed, before anything is inlined.
void check_heap_types();

}  // namespace stw::plugin
