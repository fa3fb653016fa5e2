// Choosing what a P runs next, in Go's order: due timers, the global queue on every 61st slice,
// its own queue, the global queue, the network, and other Ps' queues.
#pragma once

#include <mutex>

#include "runtime/idle.h"
#include "runtime/machine.h"
#include "runtime/timers.h"

namespace stw::rt {

inline bool work_is_queued(const Processor& p) {
  return shared.queued.load(std::memory_order_relaxed) != 0 || !p.queue.empty();
}

inline Choice choose_local(Processor& p) {
  if (Goroutine* next = p.queue.peek_next(); next != nullptr && p.queue.take_next(next)) {
    return {next, true};
  }
  return {p.queue.pop(), false};
}

inline Choice choose_global(Processor& p, int at_most) {
  if (shared.queued.load(std::memory_order_relaxed) == 0) return {};
  const std::lock_guard guard(shared.lock);
  return {take_global(p, at_most), false};
}

// The steps that never wait, and so can run on the stack of a goroutine that is parking.
inline Choice choose_nearby(Processor& p) {
  constexpr unsigned kGlobalTurn = 61;  // prime, so that it keeps step with no pattern of work
  wake_due_sleepers(p);
  if (p.slice.load(std::memory_order_relaxed) % kGlobalTurn == 0) {
    if (const Choice choice = choose_global(p, 1); choice.goroutine != nullptr) return choice;
  }
  if (const Choice choice = choose_local(p); choice.goroutine != nullptr) return choice;
  return choose_global(p, RunQueue::kCapacity / 2);
}

// All of the steps. Sleeps until there is work, and may return with another P.
Choice find_work(Machine& m);

}  // namespace stw::rt
