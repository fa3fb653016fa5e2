#pragma once

#include "runtime/base/settings.h"

namespace stw::rt {

void delay_at_random();

// Call it at each step of a protocol. In torture mode the thread may stall or lose its CPU here.
inline void torture() {
  if (settings.torture) [[unlikely]]
    delay_at_random();
}

}  // namespace stw::rt
