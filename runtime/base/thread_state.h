// The state that each thread has for itself. <stwlab/detail/thread.h> declares its fields.
#pragma once

#include <stwlab/detail/thread.h>
#include <stwlab/runtime/collector_support.h>

#include <array>
#include <cstddef>

extern "C" [[gnu::tls_model("initial-exec")]] __thread stw::detail::ThreadState stw_thread;

namespace stw::rt {

// The collector's storage for a thread that holds no P.
extern const std::array<std::byte, kProcessorStorageBytes> kNoStorage;

}  // namespace stw::rt
