#include "gc/roots.h"

#include <algorithm>

#include "gc/fault.h"

namespace stw::gc {
namespace {

enum Part : std::size_t { kGlobals, kRootBlocks, kFirstGoroutines };
constexpr std::size_t kGoroutinesPerPart = 64;

}  // namespace

std::size_t root_parts() {
  return kFirstGoroutines + (rt::goroutine_slots() + kGoroutinesPerPart - 1) / kGoroutinesPerPart;
}

void visit_root_part(const rt::WorldStop& stop, std::size_t part, rt::RangeVisitor visit) {
  if (part == kGlobals) {
    if (!has_fault(Fault::kNoGlobals)) rt::visit_globals(stop, visit);
  } else if (part == kRootBlocks) {
    if (!has_fault(Fault::kNoRootBlocks)) rt::visit_root_blocks(stop, visit);
  } else if (!has_fault(Fault::kNoGoroutines)) {
    const std::size_t first = (part - kFirstGoroutines) * kGoroutinesPerPart;
    const std::size_t end = std::min(first + kGoroutinesPerPart, rt::goroutine_slots());
    for (std::size_t slot = first; slot < end; ++slot) rt::visit_goroutine(stop, slot, visit);
  }
}

}  // namespace stw::gc
