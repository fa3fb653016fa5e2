#include <stwlab/collector.h>

#include <algorithm>

#include "gc/fault.h"
#include "gc/heap.h"

namespace stw::gc {
namespace {

enum Part : std::size_t { kGlobalsPart, kRootBlocksPart, kFirstGoroutinesPart };
constexpr std::size_t kGoroutinesPerPart = 64;

void visit_goroutines(const rt::WorldStop& stop, std::size_t first, std::size_t end,
                      rt::RangeVisitor visit) {
  if (has_fault(Fault::kNoGoroutines)) return;
  for (std::size_t slot = first; slot < end; ++slot) rt::visit_goroutine(stop, slot, visit);
}

void set_write_barrier(bool on) { __atomic_store_n(&detail::stw_marking, on, __ATOMIC_RELAXED); }

}  // namespace

void visit_roots(const rt::WorldStop& stop, RootClass roots, rt::RangeVisitor visit) {
  switch (roots) {
    case RootClass::kGlobals:
      if (!has_fault(Fault::kNoGlobals)) rt::visit_globals(stop, visit);
      break;
    case RootClass::kRootBlocks:
      if (!has_fault(Fault::kNoRootBlocks)) rt::visit_root_blocks(stop, visit);
      break;
    case RootClass::kGoroutines: visit_goroutines(stop, 0, rt::goroutine_slots(), visit); break;
  }
}

std::size_t root_parts() {
  return kFirstGoroutinesPart +
         round_up(rt::goroutine_slots(), kGoroutinesPerPart) / kGoroutinesPerPart;
}

void visit_root_part(const rt::WorldStop& stop, std::size_t part, rt::RangeVisitor visit) {
  if (part == kGlobalsPart) return visit_roots(stop, RootClass::kGlobals, visit);
  if (part == kRootBlocksPart) return visit_roots(stop, RootClass::kRootBlocks, visit);
  const std::size_t first = (part - kFirstGoroutinesPart) * kGoroutinesPerPart;
  visit_goroutines(stop, first, std::min(first + kGoroutinesPerPart, rt::goroutine_slots()), visit);
}

void begin_snapshot(const rt::WorldStop& stop, rt::Shade shade_roots, rt::Shade shade_overwritten) {
  if (!the_collector()->needs_write_barrier()) {
    fail("a collector that takes a snapshot must override needs_write_barrier() to return true");
  }
  if (has_fault(Fault::kNoGoroutines) || has_fault(Fault::kNoRootBlocks)) {
    shade_roots = [](const void*, const void*) {};
    shade_overwritten = shade_roots;
  }
  rt::begin_root_snapshot(stop, shade_roots, shade_overwritten);
  set_write_barrier(true);
}

void end_snapshot(const rt::WorldStop& stop) {
  set_write_barrier(false);
  rt::end_root_snapshot(stop);
}

}  // namespace stw::gc
