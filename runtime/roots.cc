#include "runtime/roots.h"

#include <sanitizer/lsan_interface.h>

#include <algorithm>

#include "runtime/code_map.h"
#include "runtime/spawn.h"
#include "runtime/stack.h"

namespace stw::rt {
namespace {

constexpr std::size_t kGoroutinesPerPiece = 4;
constexpr std::size_t kArenaBytesPerPiece = std::size_t{16} << 10;

// What existed when the snapshot began, and how far advance_root_snapshot() has got through it.
struct alignas(kCacheLineBytes) {
  std::span<const std::byte> arena;
  std::atomic<std::size_t> goroutines_left;
  std::atomic<std::size_t> next_byte;
} pending;

void visit_words(std::uintptr_t begin, std::uintptr_t end, RangeVisitor visit) {
  constexpr std::uintptr_t kMask = ~(sizeof(void*) - 1);
  begin = (begin + sizeof(void*) - 1) & kMask;
  end &= kMask;
  if (begin < end) visit(reinterpret_cast<void*>(begin), reinterpret_cast<void*>(end));
}

void visit_roots_of(const Goroutine& g, RangeVisitor visit) {
  if (g.state.load(std::memory_order_relaxed) == GoroutineState::kDead) return;
  if (g.stack_top == nullptr) return visit(&g.closure, &g.closure + 1);
  const void* from = g.held_stack_pointer;
  if (from == nullptr) from = g.context.saved_stack_pointer();
  // Only a goroutine that has ended the run, from some other stack, leaves no roots here.
  const bool saved = from >= stack_base(g.stack_top) && from <= g.stack_top;
  STW_CHECK(saved || ending() != nullptr);
  if (saved) visit(from, g.stack_top);
}

// Returns false if somebody else is handing them over now.
bool try_hand_over(Goroutine& g, Shade shade) {
  const std::uint32_t number = root_snapshot.number;
  std::uint32_t seen = g.snapshot.load(std::memory_order_acquire);
  if (seen == number) return true;
  if (seen == number + 1 || !g.snapshot.compare_exchange_strong(seen, number + 1)) return false;
  if (!g.system)
    visit_roots_of(g, [shade](const void* begin, const void* end) { shade(begin, end); });
  g.snapshot.store(number, std::memory_order_release);  // pairs with hand_over_roots()
  return true;
}

template <class T>
std::span<T> claim_piece(std::span<T> all, std::atomic<std::size_t>& next, std::size_t size) {
  if (next.load(std::memory_order_relaxed) >= all.size()) return {};
  const std::size_t from = std::min(next.fetch_add(size, std::memory_order_relaxed), all.size());
  return all.subspan(from, std::min(size, all.size() - from));
}

}  // namespace

constinit RootSnapshot root_snapshot{};

void visit_globals(const WorldStop& /*stop*/, RangeVisitor visit) {
  for (const CodeObject& object : instrumented_objects()) {
    for (AddressRange range : object.data) {
      // The poll page may be protected.
      if (const auto page = reinterpret_cast<std::uintptr_t>(object.poll_page);
          range.contains(page)) {
        visit_words(range.begin, page, visit);
        range.begin = page + kPageBytes;
      }
      visit_words(range.begin, range.end, visit);
    }
  }
}

void visit_root_blocks(const WorldStop& /*stop*/, RangeVisitor visit) {
  if (const auto arena = root_arena(); !arena.empty())
    visit(arena.data(), arena.data() + arena.size());
}

void visit_goroutine(const WorldStop& /*stop*/, std::size_t slot, RangeVisitor visit) {
  const Goroutine& g = *goroutines_in_use()[slot];
  if (!g.system) visit_roots_of(g, visit);
}

std::size_t goroutine_slots() { return goroutines_in_use().size(); }

void begin_root_snapshot(const WorldStop& /*stop*/, Shade shade) {
  root_snapshot.number += 2;
  root_snapshot.shade.store(shade);
  pending.arena = root_arena();
  pending.goroutines_left.store(goroutine_slots(), std::memory_order_relaxed);
  pending.next_byte.store(0, std::memory_order_relaxed);
}

bool advance_root_snapshot() {
  const Shade shade = root_snapshot.shade.load(std::memory_order_relaxed);
  if (shade == nullptr) return false;
  std::array<Goroutine*, kGoroutinesPerPiece> room;
  const auto goroutines = claim_goroutines(pending.goroutines_left, room);
  for (Goroutine* g : goroutines) try_hand_over(*g, shade);
  if (!goroutines.empty()) return true;
  const auto bytes = claim_piece(pending.arena, pending.next_byte, kArenaBytesPerPiece);
  if (!bytes.empty()) shade(bytes.data(), bytes.data() + bytes.size());
  return !bytes.empty();
}

void end_root_snapshot(const WorldStop& /*stop*/) { root_snapshot.shade.store(nullptr); }

void excuse_leftovers() {
#ifdef __SANITIZE_ADDRESS__
  const auto excuse = [](const void* begin, const void* end) {
    __lsan_register_root_region(begin,
                                static_cast<const char*>(end) - static_cast<const char*>(begin));
  };
  for (const Goroutine& g : all_goroutines()) visit_roots_of(g, excuse);
  if (const auto arena = root_arena(); !arena.empty()) excuse(&arena.front(), &arena.back() + 1);
#endif
}

[[gnu::noinline]] void hand_over_stale_roots(Goroutine& g) {
  const Shade shade = root_snapshot.shade.load(std::memory_order_relaxed);
  if (shade == nullptr) return g.snapshot.store(root_snapshot.number, std::memory_order_relaxed);
  // Only a goroutine that has run can have a stack deep enough to be worth a record.
  constexpr Duration kWorthRecording = std::chrono::microseconds(2);
  const bool timed = g.state.load(std::memory_order_relaxed) != GoroutineState::kDead;
  const Time begin = timed ? now() : Time{};
  for (Backoff backoff; !try_hand_over(g, shade);) backoff.wait();
  if (const Time end = timed ? now() : Time{}; end - begin >= kWorthRecording) {
    record_stall(StallKind::kRootScan, begin, end);
  }
}

}  // namespace stw::rt
