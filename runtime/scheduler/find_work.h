// Choosing what a P runs next, in Go's order: due timers, the global queue on every 61st slice,
// its own queue, the global queue, the network, and other Ps' queues.
#pragma once

#include <mutex>

#include "runtime/scheduler/idle.h"
#include "runtime/scheduler/machine.h"
#include "runtime/scheduler/timers.h"

namespace stw::rt {

inline bool work_is_queued(const Processor& p) { return !shared.queue.empty() || !p.queue.empty(); }

inline Choice choose_local(Processor& p) {
  if (Goroutine* next = p.queue.peek_next(); next != nullptr && p.queue.take_next(next)) {
    return {next, true};
  }
  return {p.queue.pop(), false};
}

// `take_from_global(n)` gives one goroutine to run, and moves up to n - 1 more to the P's queue.
template <class TakeFromGlobal>
Choice choose_queued(Processor& p, TakeFromGlobal take_from_global) {
  constexpr unsigned kGlobalTurn = 61;  // prime, so that it keeps step with no pattern of work
  if (p.slice.load(std::memory_order_relaxed) % kGlobalTurn == 0) {
    if (Goroutine* g = take_from_global(1)) return {g, false};
  }
  if (const Choice choice = choose_local(p); choice.goroutine != nullptr) return choice;
  return {take_from_global(RunQueue::kCapacity / 2), false};
}

// The steps that never wait, and so can run on the stack of a goroutine that is parking.
inline Choice choose_nearby(Processor& p) {
  wake_due_sleepers(p);
  return choose_queued(p, [&](int at_most) -> Goroutine* {
    if (shared.queue.empty()) return nullptr;
    const std::lock_guard guard(shared.lock);
    return take_global(p, at_most);
  });
}

// All of the steps. Sleeps until there is work, and may return with another P.
Choice find_work(Machine& m);

}  // namespace stw::rt
