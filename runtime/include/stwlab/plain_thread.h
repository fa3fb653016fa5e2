#pragma once

namespace stw {

// For a plain thread that must keep its own time, such as a generator of load. In a program that
// uses the heap, other plain threads stand aside while the world is stopped. This one does not, and
// so its locals keep no object alive from now on.
void run_through_stops();

}  // namespace stw
