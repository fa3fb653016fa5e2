#include "runtime/scheduler/goroutine_roots.h"

#include <sanitizer/lsan_interface.h>
#include <stwlab/runtime/cpu_meter.h>

#include <algorithm>
#include <cinttypes>

#include "runtime/roots/root_block.h"
#include "runtime/scheduler/machine.h"
#include "runtime/scheduler/spawn.h"
#include "runtime/scheduler/stack.h"

namespace stw::rt {
namespace {

constexpr std::size_t kGoroutinesPerPiece = 4;

// What existed when the snapshot began, and how far advance_root_snapshot() has got through it.
struct alignas(kCacheLineBytes) {
  std::atomic<std::size_t> goroutines_left;
} pending;

void visit_roots_of(const Goroutine& g, RangeVisitor visit) {
  if (g.state.load(std::memory_order_relaxed) == GoroutineState::kDead) return;
  if (g.stack_top == nullptr) return visit(&g.closure, &g.closure + 1);
  if (g.adopted) visit_thread_locals(g.bound_machine->guard, *g.bound_machine->key_values, visit);
  const void* from = g.held_stack_pointer;
  if (from == nullptr) from = g.context.saved_stack_pointer();
  // Only a goroutine that has ended the run, from some other stack, leaves no roots here.
  const bool saved = from >= stack_base(g) && from <= g.stack_top;
  if (saved) return visit(from, g.stack_top);
  if (ending() != nullptr) return;
  fail_run("goroutine %" PRIu64
           " \"%s\" was stopped on a stack that is not its own, so its roots cannot be found",
           g.id, g.name.data());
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

}  // namespace

void visit_goroutine(const WorldStop& /*stop*/, std::size_t slot, RangeVisitor visit) {
  const Goroutine& g = *goroutines_in_use()[slot];
  if (!g.system) visit_roots_of(g, visit);
}

std::size_t goroutine_slots() { return goroutines_in_use().size(); }

void begin_root_snapshot(const WorldStop& /*stop*/, Shade shade_roots, Shade shade_overwritten) {
  root_snapshot.number += 2;
  root_snapshot.shade_roots.store(shade_roots);
  root_snapshot.shade_overwritten.store(shade_overwritten);
  pending.goroutines_left.store(goroutine_slots(), std::memory_order_relaxed);
  begin_root_block_snapshot();
}

bool advance_root_snapshot() {
  const Shade shade = root_snapshot.shade_roots.load(std::memory_order_relaxed);
  if (shade == nullptr) return false;
  std::array<Goroutine*, kGoroutinesPerPiece> room;
  const auto goroutines = claim_goroutines(pending.goroutines_left, room);
  for (Goroutine* g : goroutines) try_hand_over(*g, shade);
  return !goroutines.empty() || advance_root_block_snapshot(shade);
}

void end_root_snapshot(const WorldStop& /*stop*/) {
  root_snapshot.shade_roots.store(nullptr);
  root_snapshot.shade_overwritten.store(nullptr);
}

void excuse_leftovers() {
#ifdef __SANITIZE_ADDRESS__
  const auto excuse = [](const void* begin, const void* end) {
    __lsan_register_root_region(begin,
                                static_cast<const char*>(end) - static_cast<const char*>(begin));
  };
  for (const Goroutine& g : all_goroutines()) visit_roots_of(g, excuse);
  visit_live_root_blocks(excuse);
#endif
}

[[gnu::noinline]] void hand_over_stale_roots(Goroutine& g) {
  const Shade shade = root_snapshot.shade_roots.load(std::memory_order_relaxed);
  if (shade == nullptr) return g.snapshot.store(root_snapshot.number, std::memory_order_relaxed);
  // Only a goroutine that has run can have a stack deep enough to be worth a record.
  constexpr Duration kWorthRecording = std::chrono::microseconds(2);
  const bool timed = g.state.load(std::memory_order_relaxed) != GoroutineState::kDead;
  const Time begin = timed ? now() : Time{};
  for (Backoff backoff; !try_hand_over(g, shade);) backoff.wait();
  if (const Time end = timed ? now() : Time{}; end - begin >= kWorthRecording) {
    record_stall(StallKind::kRootScan, begin, end);
    charge_cpu(CpuAccount::kCollector, end - begin);
  }
}

}  // namespace stw::rt
