// Which addresses are checked code, and where that code keeps its globals.
#pragma once

#include <stwlab/detail/contents.h>
#include <stwlab/runtime/code.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace stw::rt {

struct AddressRange {
  bool contains(std::uintptr_t address) const { return address >= begin && address < end; }

  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

inline constexpr std::size_t kMaxCheckedObjects = 256;

// A module, or an executable that embeds the runtime.
struct CodeObject {
  AddressRange text;
  std::array<AddressRange, 4> data;                    // its writable segments
  std::span<const detail::PlainGlobal> plain_globals;  // by address
  std::string_view instrumentation;
  void* poll_page = nullptr;  // the page that its loops read, if they do; a policy may protect it
};

// These three are safe in a signal handler.
std::span<const CodeObject> checked_objects();
CodeKind kind_of(std::uintptr_t pc);
bool is_poll_page(const void* address);

// The text and data of the loaded object that holds `function`.
CodeObject object_around(void (*function)());

// For static constructors, which run under the loader's lock. Returns false if there is no room.
bool add_checked_object(const CodeObject& object);

}  // namespace stw::rt
