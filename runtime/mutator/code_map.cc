#include "runtime/mutator/code_map.h"

#include <link.h>
#include <stwlab/runtime/guard.h>

#include <algorithm>
#include <atomic>

#include "runtime/roots/allocators.h"
#include "runtime/roots/malloc_roots.h"

namespace stw::rt {
namespace {

// Written under the loader's lock, by static constructors.
std::array<CodeObject, 256> objects;
std::atomic<std::size_t> object_count;
AddressRange runtime_text;
const char* load_problem;
std::atomic<bool> heap_used;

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

[[gnu::constructor(101)]] void find_runtime_text() {
  runtime_text = object_around(find_runtime_text).text;
}

// Whatever answers a check clears the mark.
bool traps(void (*probe)()) {
  const std::uintptr_t guard = load_guard();
  store_guard(kStackPreempt);
  probe();
  if (load_guard() != kStackPreempt) return true;
  store_guard(guard);
  return false;
}

}  // namespace

std::span<const CodeObject> instrumented_objects() { return {objects.data(), object_count.load()}; }

CodeKind kind_of(std::uintptr_t pc) {
  for (const CodeObject& object : instrumented_objects()) {
    if (object.text.contains(pc)) return CodeKind::kInstrumented;
  }
  return runtime_text.contains(pc) ? CodeKind::kRuntime : CodeKind::kForeign;
}

bool is_poll_page(const void* address) {
  const auto all = instrumented_objects();
  return address != nullptr && std::any_of(all.begin(), all.end(), [&](const CodeObject& object) {
           return object.poll_page == address;
         });
}

bool heap_is_used() { return heap_used.load(std::memory_order_relaxed); }

std::string instrumentation_problem(std::string_view instrumentation) {
  if (load_problem != nullptr) return load_problem;
  const std::string target = "stwlab::" + std::string(instrumentation);
  if (instrumented_objects().empty()) return "no code was compiled with checks; link " + target;
  for (const CodeObject& object : instrumented_objects()) {
    if (object.instrumentation != instrumentation) {
      return "the code was compiled for stwlab::" + std::string(object.instrumentation) +
             "; link " + target + " instead";
    }
  }
  return {};
}

}  // namespace stw::rt

// Called as a file is loaded that can allocate on the heap.
extern "C" void stw_note_heap_use() {
  using namespace stw::rt;
  if (heap_used.exchange(true)) return;
  if (const char* problem = start_following_blocks()) load_problem = problem;
}

// Called as a file is loaded that casts a pointer to an integer.
extern "C" void stw_note_pointer_casts() { stw::rt::note_pointer_casts(); }

// Called for each instrumented file, before its other static constructors.
extern "C" void stw_register_code(const char* instrumentation, void (*probe)(), void* poll_page,
                                  stw::detail::PlainGlobal* plain_begin,
                                  stw::detail::PlainGlobal* plain_end) {
  using namespace stw::rt;
  if (!traps(probe)) load_problem = "a file has lost its checks; was it compiled with -flto?";
  for (const CodeObject& object : instrumented_objects()) {
    if (!object.text.contains(reinterpret_cast<std::uintptr_t>(probe))) continue;
    if (object.instrumentation != instrumentation) {
      load_problem = "files with different instrumentation are linked together";
    }
    return;
  }
  if (object_count == objects.size()) {
    load_problem = "more than 256 instrumented libraries are loaded";
    return;
  }
  CodeObject& object = objects[object_count] = object_around(probe);
  object.instrumentation = instrumentation;
  object.poll_page = poll_page;
  const std::span plain(plain_begin, plain_end);
  std::ranges::sort(plain, {}, &stw::detail::PlainGlobal::address);
  object.plain_globals = plain;
  if (std::pmr::get_default_resource() == std::pmr::new_delete_resource()) {
    std::pmr::set_default_resource(followed_resource());
  }
  ++object_count;
}
