// Stopping the world: the state that both sides share, and the side of the mutators. stopper.h has
// the side that asks.
//
// The epoch is odd from a request until its restart. Each mutator has a status (mutator.h), and
// only in kRunning may its thread touch the heap or a goroutine's roots. Three rules make a stop:
//
//   1. The stopper makes the epoch odd, and then waits for each mutator that it finds in kRunning.
//   2. A thread that puts a mutator into kRunning then reads the epoch, and if it is odd stands
//   still
//      before it does anything else.
//   3. A thread that takes a mutator out of kRunning has first saved its goroutine's roots.
//
// All of these accesses are sequentially consistent, so for each mutator either the stopper sees
// kRunning or the mutator's thread sees the odd epoch. Guards, polls and signals only make a
// running mutator look at the epoch sooner: losing one costs time, never safety. To give a stop up
// is to restart.
//
// Go instead takes every P from its thread, counts them down under the scheduler's lock, and deals
// them out again at the restart. Here no P changes hands and no cache line is written by two of
// them.
#pragma once

#include <stwlab/detail/thread.h>

#include <atomic>
#include <cstdint>
#include "runtime/mutator/mutator.h"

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
  std::atomic<Mutator*> stopper;  // null for the supervisor
  std::atomic<bool> abandoned;    // the stopper has failed, and will never restart

  // One more than the id of the mutator for which the stopper sleeps. That mutator clears it and
  // wakes it.
  alignas(2 * kCacheLineBytes) std::atomic<std::uint32_t> awaited;
  std::atomic<bool> may_spin;        // those that stand still may spin, and need not sleep at once
  std::atomic<bool> cpus_are_short;  // more mutators are busy than there are CPUs
  std::atomic<Spared> spared;
};

STW_INTERNAL extern World world;

void stand_still(Mutator& mutator);

// Rule 2. The roots of the thread's goroutine, if it has one, are already saved.
inline void stand_still_if_stopping(Mutator& mutator) {
  if (is_stopping(stop_epoch().load())) [[unlikely]]
    stand_still(mutator);
}

// Tells a stopper that may be waiting that `mutator` has left kRunning without standing still.
void note_departure(Mutator& mutator, std::uint32_t epoch);

// Rule 3.
inline void leave_running(Mutator& mutator, MutatorStatus status) {
  mutator.status.store(status);
  if (const std::uint32_t epoch = stop_epoch().load(); is_stopping(epoch)) [[unlikely]] {
    note_departure(mutator, epoch);
  }
}

// For the stopper, after it has made the epoch even.
void wake_stopped_processors();

// For the stopper. While this exists, up to `helpers` of the mutators that stand still each call
// `work` once, with their id. Its destructor waits for the calls that have begun.
class SharedWork {
 public:
  SharedWork(int helpers, detail::FunctionRef<void(int id)> work);
  ~SharedWork();
  SharedWork(const SharedWork&) = delete;
  SharedWork& operator=(const SharedWork&) = delete;

 private:
  detail::FunctionRef<void(int id)> work_;
};

inline void abandon_stop_by(const Mutator& mutator) {
  if (world.stopper.load() == &mutator) world.abandoned.store(true);
}

}  // namespace stw::rt
