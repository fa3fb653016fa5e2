#include "runtime/roots/globals.h"

#include <stwlab/runtime/memory.h>

#include "runtime/mutator/code_map.h"
#include "runtime/roots/guests.h"
#include "runtime/roots/malloc_roots.h"

namespace stw::rt {
namespace {

// Visits `range`, but for the globals in it that are known to hold no pointer.
void visit_around(AddressRange range, std::span<const detail::PlainGlobal> plain,
                  RangeVisitor visit) {
  for (const detail::PlainGlobal& global : plain) {
    if (!range.contains(global.address) || may_hold_pointers(global.contents)) continue;
    visit_words(range.begin, global.address, visit);
    range.begin = global.address + global.bytes;
  }
  visit_words(range.begin, range.end, visit);
}

}  // namespace

void visit_words(std::uintptr_t begin, std::uintptr_t end, RangeVisitor visit) {
  constexpr std::uintptr_t kMask = ~(sizeof(void*) - 1);
  begin = (begin + sizeof(void*) - 1) & kMask;
  end &= kMask;
  if (begin < end) visit(reinterpret_cast<void*>(begin), reinterpret_cast<void*>(end));
}

void visit_globals(const WorldStop& /*stop*/, RangeVisitor visit) {
  if (!heap_is_used.load(std::memory_order_relaxed)) return;
  visit_malloc_roots(visit);
  visit_guests(visit);
  for (const CodeObject& object : checked_objects()) {
    for (AddressRange range : object.data) {
      // The page that polls read holds nothing, and may be unreadable during a stop.
      if (const auto page = reinterpret_cast<std::uintptr_t>(object.poll_page);
          range.contains(page)) {
        visit_around({range.begin, page}, object.plain_globals, visit);
        range.begin = page + kPageBytes;
      }
      visit_around(range, object.plain_globals, visit);
    }
  }
}

}  // namespace stw::rt
