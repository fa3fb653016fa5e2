// The lazy snapshot of the roots; collector_support.h has what it promises.
//
// Each snapshot has an even number. A goroutine that carries an older one has not run since the
// snapshot began, so its roots are as they were then. Whoever first swaps in the number plus one
// hands them over, and then stores the number itself; the goroutine may not run before that.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <atomic>
#include <cstdint>
#include <span>

#include "runtime/base/settings.h"
#include "runtime/scheduler/goroutine.h"

namespace stw::rt {

// Changed only while the world is stopped.
struct alignas(kCacheLineBytes) RootSnapshot {
  std::uint32_t number;
  // Both are null between snapshots.
  std::atomic<Shade> shade_roots;
  std::atomic<Shade> shade_overwritten;
};

STW_INTERNAL extern RootSnapshot root_snapshot;

void hand_over_stale_roots(Goroutine& g);

// For a thread with a running P, before `g` runs or its slot is reused.
inline void hand_over_roots(Goroutine& g) {
  if (g.snapshot.load(std::memory_order_acquire) != root_snapshot.number) [[unlikely]] {
    hand_over_stale_roots(g);
  }
}

// For a thread with a running P, in a Region, before it overwrites part of a root block.
inline void preserve(const void* begin, std::size_t bytes) {
  if (const Shade shade = root_snapshot.shade_overwritten.load(std::memory_order_relaxed))
      [[unlikely]] {
    shade(begin, static_cast<const char*>(begin) + bytes / sizeof(void*) * sizeof(void*));
  }
}

// Tells LeakSanitizer, if it is there, that what the frozen goroutines hold is no leak.
void excuse_leftovers();

}  // namespace stw::rt
