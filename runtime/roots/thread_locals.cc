#include "runtime/roots/thread_locals.h"

#include <link.h>
#include <stwlab/runtime/guard.h>

#include <span>
#include <vector>

#include "runtime/mutator/code_map.h"
#include "runtime/roots/globals.h"

namespace stw::rt {
namespace {

// Such a block lies equally far from the guard in every thread.
struct Block {
  std::uintptr_t from_guard;
  std::size_t bytes;
};

std::span<const Block> blocks;

int note_block(dl_phdr_info* object, std::size_t /*size*/, void* found) {
  bool is_checked = false;
  std::size_t bytes = 0;
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type == PT_TLS) bytes = segment.p_memsz;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
      is_checked |= kind_of(object->dlpi_addr + segment.p_vaddr) == CodeKind::kChecked;
    }
  }
  if (!is_checked || object->dlpi_tls_data == nullptr) return 0;
  const std::uintptr_t from_guard = reinterpret_cast<std::uintptr_t>(object->dlpi_tls_data) -
                                    reinterpret_cast<std::uintptr_t>(guard_address());
  static_cast<std::vector<Block>*>(found)->push_back({from_guard, bytes});
  return 0;
}

}  // namespace

void find_thread_locals() {
  // It is never destroyed, since stops go on while the program exits.
  auto* const found = new std::vector<Block>;
  dl_iterate_phdr(note_block, found);
  blocks = *found;
}

void visit_thread_locals(const std::uintptr_t* guard, const KeyValues& keys, RangeVisitor visit) {
  if (!heap_is_used.load(std::memory_order_relaxed)) return;
  for (const Block& block : blocks) {
    const std::uintptr_t begin = reinterpret_cast<std::uintptr_t>(guard) + block.from_guard;
    visit_words(begin, begin + block.bytes, visit);
  }
  if (keys.count != 0) visit(keys.values.data(), keys.values.data() + keys.count);
}

}  // namespace stw::rt
