// The kinds of code that a thread can be running.
#pragma once

#include <stwlab/detail/check_abi.h>

#include <cstddef>

namespace stw::rt {

enum class CodeKind {
  kChecked,  // in an object that was compiled with the plug-in
  kRuntime,
  kForeign,  // in any other library
};

// The length of `testl %eax, stw_poll_page(%rip)`, the poll of the `page` instrumentation.
inline constexpr std::size_t kPagePollBytes = STW_PAGE_POLL_BYTES;
// The length of the instruction that faults in a loop of the `hotspot` instrumentation.
inline constexpr std::size_t kThreadPollBytes = sizeof STW_THREAD_POLL_CODE - 1;

}  // namespace stw::rt
