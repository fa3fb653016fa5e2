#pragma once

#include <string>

namespace stw::harness {

// Where the goroutines are waiting, for the report of a deadlock.
std::string describe_sleeping_goroutines();

}  // namespace stw::harness
