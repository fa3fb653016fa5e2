// What a goroutine does once it has been reached: by a failed check, by a call into the runtime,
// or by a signal.
#pragma once

#include "runtime/machine.h"

namespace stw::rt {

// Whether the thread is in a Region, or in an inline allocation or barrier.
inline bool in_runtime() {
  return region_depth() != 0 ||
         detail::load_thread_field<std::uint8_t, offsetof(detail::ThreadState, unstoppable)>() != 0;
}

void answer_signal(Machine& m, bool may_end_slice);

}  // namespace stw::rt
