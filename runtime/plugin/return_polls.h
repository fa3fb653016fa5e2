#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Puts a poll on each way by which the current function returns.
void poll_returns();

}  // namespace stw::plugin
