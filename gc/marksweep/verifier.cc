#include "gc/marksweep/verifier.h"

#include <fmt/core.h>
#include <stwlab/goroutine.h>

#include <array>
#include <cstring>

#include "gc/roots.h"

namespace stw::gc {
namespace {

using detail::kGranuleBytes;

[[noreturn]] void report_missed(const void* object, std::size_t bytes, const void* referrer) {
  std::array<char, 160> message{};
  fmt::format_to_n(message.data(), message.size() - 1,
                   "heap check: marking missed the {}-byte object at {}, reachable from {}", bytes,
                   object, referrer);
  fail(message.data());
}

}  // namespace

Verifier::Verifier(const Space& space)
    : space_(space),
      reached_(reserve_table<std::uint8_t>(space.layout().bytes() / kGranuleBytes)),
      stack_(reserve_table<std::size_t>(space.layout().bytes() / kGranuleBytes)) {}

void Verifier::before_marking(const rt::WorldStop& stop) {
  std::memset(reached_, 0, space_.store().high_water() * (kBlockBytes / kGranuleBytes));
  trace(stop, kBefore);
}

void Verifier::after_marking(const rt::WorldStop& stop) { trace(stop, kAfter); }

// It finds the roots for itself, so that a mistake in sharing them out shows.
void Verifier::trace(const rt::WorldStop& stop, Trace which) {
  const auto visit = [&](const void* begin, const void* end) { scan(begin, end, which); };
  rt::visit_globals(stop, visit);
  rt::visit_root_blocks(stop, visit);
  for (std::size_t slot = 0; slot < rt::goroutine_slots(); ++slot) {
    rt::visit_goroutine(stop, slot, visit);
  }
  const Layout& layout = space_.layout();
  while (depth_ > 0) {
    const Slot slot = layout.slot_at(stack_[--depth_]);
    scan(layout.base() + slot.offset, layout.base() + slot.offset + slot.scanned_bytes, which);
  }
}

STW_CONSERVATIVE void Verifier::scan(const void* begin, const void* end, Trace which) {
  const Layout& layout = space_.layout();
  for (auto* word = static_cast<void* const volatile*>(begin); word < end; ++word) {
    const std::size_t offset = layout.offset_of(*word);
    if (offset >= layout.bytes()) continue;
    const Slot slot = layout.slot_at(offset);
    std::uint8_t& reached = reached_[slot.offset / kGranuleBytes];
    if (*slot.mark == kFreeMark || (reached & which) != 0) continue;
    if ((reached & kBefore) != 0 && *slot.mark == space_.white()) {
      report_missed(layout.base() + slot.offset, slot.bytes, const_cast<void* const*>(word));
    }
    reached |= which;
    stack_[depth_++] = slot.offset;
  }
}

}  // namespace stw::gc
