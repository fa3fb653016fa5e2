#pragma once

#include <optional>

namespace stw::lab {

// The nanoseconds that one more thread adds to a stop: a store to its guard and a look at its
// status, both in another CPU's cache. A CPU overlaps many such misses, so a stop that waits for
// one thread cannot show this. Absent unless two CPUs are free for a millisecond.
std::optional<double> measure_guard_cost();

}  // namespace stw::lab
