// The policies that a run can choose from.
#pragma once

#include <stwlab/policy.h>

#include <span>

namespace stw::rt {

// In the order that tables show them: the built-in ones, and then the others as they were loaded.
std::span<Policy* const> all_policies();

}  // namespace stw::rt
