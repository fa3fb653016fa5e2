#include <stwlab/collector/verifier.h>

#include <fmt/core.h>
#include <stwlab/goroutine.h>

#include <array>
#include <utility>

#include <stwlab/collector/roots.h>

namespace stw::gc {
namespace {

constexpr std::size_t kAddressSpaceBytes = std::size_t{1} << 47;
constexpr std::size_t kBytesPerPage = std::size_t{64} << 20;

[[noreturn]] void report_missed(const void* object, std::size_t bytes, const void* referrer) {
  std::array<char, 160> message{};
  fmt::format_to_n(message.data(), message.size() - 1,
                   "heap check: marking missed the {}-byte object at {}, reachable from {}", bytes,
                   object, referrer);
  fail(message.data());
}

}  // namespace

struct Verifier::Page {
  std::array<std::uint8_t, kBytesPerPage / kGranuleBytes> traces;
  Page* older;
};

Verifier::Verifier(Collector& collector)
    : collector_(collector),
      pages_(rt::reserve_array<Page*>(kAddressSpaceBytes / kBytesPerPage, "the checking mode")),
      capacity_(collector.pacer().most_objects()),
      stack_(rt::reserve_array<const void*>(capacity_, "the checking mode")) {}

void Verifier::before_marking(const rt::WorldStop& stop) {
  for (Page* page = newest_page_; page != nullptr; page = page->older) {
    rt::release_memory(page->traces.data(), page->traces.size());
  }
  trace(stop, kBefore);
}

void Verifier::after_marking(const rt::WorldStop& stop) { trace(stop, kAfter); }

// It asks the runtime for the roots, and not roots.h, so that a mistake in there shows too.
void Verifier::trace(const rt::WorldStop& stop, Trace which) {
  const auto visit = [&](const void* begin, const void* end) { scan(begin, end, which); };
  rt::visit_globals(stop, visit);
  rt::visit_root_blocks(stop, visit);
  for (std::size_t slot = 0; slot < rt::goroutine_slots(); ++slot) {
    rt::visit_goroutine(stop, slot, visit);
  }
  while (depth_ > 0) {
    const Object object = collector_.object_at(stack_[--depth_]);
    scan(object.begin, object.begin + object.scanned_bytes, which);
  }
}

STW_CONSERVATIVE void Verifier::scan(const void* begin, const void* end, Trace which) {
  for (auto* word = static_cast<void* const volatile*>(begin); word < end; ++word) {
    const Object object = collector_.object_at(*word);
    if (object.begin == nullptr) continue;
    std::uint8_t& traces = reached(object.begin);
    if ((traces & which) != 0) continue;
    if ((traces & kBefore) != 0 && !object.marked) {
      report_missed(object.begin, object.bytes, const_cast<void* const*>(word));
    }
    traces |= which;
    if (depth_ == capacity_) fail("heap check: the heap has grown far past its limit");
    stack_[depth_++] = object.begin;
  }
}

std::uint8_t& Verifier::reached(const void* object) {
  const auto address = reinterpret_cast<std::uintptr_t>(object);
  Page*& page = pages_[address / kBytesPerPage];
  if (page == nullptr) {
    page = rt::reserve_array<Page>(1, "the checking mode");
    page->older = std::exchange(newest_page_, page);
  }
  return page->traces[address % kBytesPerPage / kGranuleBytes];
}

}  // namespace stw::gc
