// The goroutines' part in the snapshot of roots/snapshot.h.
//
// Each snapshot has an even number. A goroutine that carries an older one has not run since the
// snapshot began, so its roots are as they were then. Whoever first swaps in the number plus one
// hands them over, and then stores the number itself; the goroutine may not run before that.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <atomic>
#include <cstdint>
#include <span>

#include "runtime/roots/snapshot.h"
#include "runtime/scheduler/goroutine.h"

namespace stw::rt {

void hand_over_stale_roots(Goroutine& g);

// For a thread with a running P, before `g` runs or its slot is reused.
inline void hand_over_roots(Goroutine& g) {
  if (g.snapshot.load(std::memory_order_acquire) != root_snapshot.number) [[unlikely]] {
    hand_over_stale_roots(g);
  }
}

// Tells LeakSanitizer, if it is there, that what the frozen goroutines hold is no leak.
void excuse_leftovers();

}  // namespace stw::rt
