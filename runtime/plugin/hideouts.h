// Places outside the heap where no collector would see a pointer. Call these after
// check_heap_types().
#pragma once

namespace stw::plugin {

// No collector scans a thread's own variables.
void refuse_thread_local_pointers();

// A collector looks only at aligned words, and a packed member may straddle two.
void refuse_packed_pointers();

}  // namespace stw::plugin
