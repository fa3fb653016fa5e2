#include "runtime/base/thread_state.h"

#include <stwlab/runtime/memory.h>

#include <cerrno>

namespace stw::rt {

alignas(kCacheLineBytes) const std::array<std::byte, kProcessorStorageBytes> kNoStorage{};

}  // namespace stw::rt

extern "C" {
[[gnu::tls_model("initial-exec")]] __thread stw::detail::ThreadState stw_thread = {
    const_cast<std::byte*>(stw::rt::kNoStorage.data()), nullptr, 0, 0, nullptr};

[[gnu::noipa]] int* stw_errno_location() noexcept { return &errno; }
}
