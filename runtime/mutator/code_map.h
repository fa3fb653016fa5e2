// Which addresses are instrumented code, and where that code keeps its globals.
#pragma once

#include <stwlab/detail/contents.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace stw::rt {

struct AddressRange {
  bool contains(std::uintptr_t address) const { return address >= begin && address < end; }

  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

// A module, or an executable that embeds the runtime.
struct CodeObject {
  AddressRange text;
  std::array<AddressRange, 4> data;                    // its writable segments
  std::span<const detail::PlainGlobal> plain_globals;  // by address
  std::string_view instrumentation;
  void* poll_page = nullptr;
};

enum class CodeKind { kInstrumented, kRuntime, kForeign };

// These three are safe in a signal handler.
std::span<const CodeObject> instrumented_objects();
CodeKind kind_of(std::uintptr_t pc);
bool is_poll_page(const void* address);

// Whether any loaded code can allocate on the collected heap.
bool heap_is_used();

// Why the loaded code cannot run under a policy that needs `instrumentation`; empty if it can.
std::string instrumentation_problem(std::string_view instrumentation);

}  // namespace stw::rt
