#include "runtime/mutator/code_map.h"

#include <link.h>

#include <algorithm>
#include <atomic>

namespace stw::rt {
namespace {

// Written under the loader's lock, by static constructors.
std::array<CodeObject, kMaxCheckedObjects> objects;
std::atomic<std::size_t> object_count;
AddressRange runtime_text;

[[gnu::constructor(101)]] void find_runtime_text() {
  runtime_text = object_around(find_runtime_text).text;
}

}  // namespace

std::span<const CodeObject> checked_objects() { return {objects.data(), object_count.load()}; }

CodeKind kind_of(std::uintptr_t pc) {
  for (const CodeObject& object : checked_objects()) {
    if (object.text.contains(pc)) return CodeKind::kChecked;
  }
  return runtime_text.contains(pc) ? CodeKind::kRuntime : CodeKind::kForeign;
}

bool is_poll_page(const void* address) {
  const auto all = checked_objects();
  return address != nullptr && std::any_of(all.begin(), all.end(), [&](const CodeObject& object) {
           return object.poll_page == address;
         });
}

CodeObject object_around(void (*function)()) {
  struct Search {
    std::uintptr_t address;
    CodeObject found;
  } search{reinterpret_cast<std::uintptr_t>(function), {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* erased) {
        auto& [address, found] = *static_cast<Search*>(erased);
        found = {};
        std::size_t writable = 0;
        for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD) continue;
          const std::uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
          const AddressRange range{begin, begin + segment.p_memsz};
          if (range.contains(address)) found.text = range;
          if ((segment.p_flags & PF_W) != 0 && writable < found.data.size()) {
            found.data[writable++] = range;
          }
        }
        return found.text.contains(address) ? 1 : 0;
      },
      &search);
  return search.found;
}

bool add_checked_object(const CodeObject& object) {
  if (object_count == objects.size()) return false;
  objects[object_count] = object;
  ++object_count;
  return true;
}

}  // namespace stw::rt
