// Stopping the world: the state that both sides share, and the side of the Ps. stopper.h has the
// side that asks.
//
// The epoch is odd from a request until its restart. Each P has a status (processor.h), and only
// in kRunning may its thread touch the heap or a goroutine's roots. Three rules make a stop:
//
//   1. The stopper makes the epoch odd, and then waits for each P that it finds in kRunning.
//   2. A thread that puts a P into kRunning then reads the epoch, and if it is odd stands still
//      before it does anything else.
//   3. A thread that takes a P out of kRunning has first saved its goroutine's roots.
//
// All of these accesses are sequentially consistent, so for each P either the stopper sees
// kRunning or the P's thread sees the odd epoch. Marks, polls and signals only make a running P
// look at the epoch sooner: losing one costs time, never safety. To give a stop up is to restart.
//
// Go instead takes every P from its thread, counts them down under the scheduler's lock, and deals
// them out again at the restart. Here no P changes hands and no line is written by two Ps.
#pragma once

#include <stwlab/detail/thread.h>

#include <atomic>
#include <cstdint>

#include "runtime/scheduler/machine.h"
#include "runtime/scheduler/processor.h"

namespace stw::rt {

inline std::atomic_ref<std::uint32_t> stop_epoch() {
  return std::atomic_ref(detail::stw_stop_epoch);
}

inline bool is_stopping(std::uint32_t epoch) { return (epoch & 1) != 0; }

// Whom the last stop of a run passes over, so that the program finds its locks free afterwards.
enum class Spared : std::uint8_t { kNobody, kForeignLockHolders, kEveryLockHolder };

struct World {
  // Whoever holds this owns the epoch, from before the request until its record is complete.
  alignas(2 * kCacheLineBytes) std::atomic<bool> claimed;
  std::atomic<Processor*> stopper;  // null for the supervisor
  std::atomic<bool> abandoned;      // the stopper has failed, and will never restart

  // One more than the id of the P for which the stopper sleeps. That P clears it and wakes it.
  alignas(2 * kCacheLineBytes) std::atomic<std::uint32_t> awaited;
  std::atomic<bool> may_spin;
  std::atomic<Spared> spared;
};

STW_INTERNAL extern World world;

void stand_still(Processor& p);

// Rule 2. The roots of the thread's goroutine, if it has one, are already saved.
inline void stand_still_if_stopping(Processor& p) {
  if (is_stopping(stop_epoch().load())) [[unlikely]]
    stand_still(p);
}

// Saves the running goroutine's roots and stands still. It keeps its thread, its P and its slice.
void stop_in_place(Machine& m);

// Tells a stopper that may be waiting that `p` has left kRunning without standing still.
void note_departure(Processor& p, std::uint32_t epoch);

// Rule 3.
inline void leave_running(Processor& p, ProcessorStatus status) {
  p.status.store(status);
  if (const std::uint32_t epoch = stop_epoch().load(); is_stopping(epoch)) [[unlikely]] {
    note_departure(p, epoch);
  }
}

// For the stopper, after it has made the epoch even.
void wake_stopped_processors();

inline void abandon_stop_by(const Processor& p) {
  if (world.stopper.load() == &p) world.abandoned.store(true);
}

}  // namespace stw::rt
