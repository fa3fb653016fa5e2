// The word through which the code of the `hotspot` instrumentation polls. Each thread has its own.
#pragma once

namespace stw::rt {

// Disarms the calling thread's poll, and returns whether it was armed.
bool take_thread_poll();

}  // namespace stw::rt
