// Marks a snapshot of the heap while the program runs, between two short stops.
//
//   idle --first stop--> marking --second stop--> idle, with lazy sweeping
//
// The first stop turns the write barrier on, scans the globals and has the runtime hand over the
// other roots lazily. From then on every object that was reachable at that stop is marked, since
// the barrier catches each pointer that is overwritten, and new objects are born marked. So no root
// is ever scanned twice, and the second stop only confirms that no work is left. The alternative, a
// barrier on the pointer that is stored, would have that stop scan every stack again.
//
// Goroutines mark in proportion to what they allocate, and background markers use the idle Ps.
// Four rules keep them in step:
//
//   1. Only the goroutine that has set `in_transition_` asks for either stop. It keeps its P until
//      it clears the flag, so whoever finds the flag set has only that stop to wait for.
//   2. Work is made and held only in a Region. So out_of_work() is exact at a stop, and otherwise a
//      hint. A second stop that finds work restarts the world, and marking goes on.
//   3. During marking, pacer().due() means that anyone may end the cycle. A forced cycle begins
//      with it false, so its requester ends it, unless the heap grows enough to make it true.
//   4. A background marker counts itself asleep in a Region, and only if it has nothing to do. So
//      whoever starts a cycle either wakes it, or is seen by it.
#pragma once

#include <atomic>
#include <optional>

#include <stwlab/collector.h>
#include "gc/concurrent/assist_schedule.h"

namespace stw::gc {

class Concurrent final : public MarkSweep {
 public:
  explicit Concurrent(const HeapSettings& settings);

  void pace(std::uint64_t bytes) override;
  rt::StopOutcome collect(StopReason reason) override;
  rt::StopOutcome begin_forced() override;
  bool continue_forced() override;
  bool needs_write_barrier() const override { return true; }

 private:
  static bool marking() { return snapshot_is_open(); }
  // Whether the cycle that began after `cycles` had ended is still under way.
  bool marking(std::uint32_t cycles) { return marking() && pacer().cycles() == cycles; }

  // Stops the world for `work` if `wanted` still holds, and nobody else is about to.
  rt::StopOutcome transition(StopReason reason, detail::FunctionRef<bool()> wanted,
                             detail::FunctionRef<void(const rt::WorldStop&)> work);
  void await_request();
  rt::StopOutcome start_marking(StopReason reason, detail::FunctionRef<bool()> wanted);
  rt::StopOutcome finish_marking(StopReason reason);
  // Marks to the end of the cycle in progress.
  rt::StopOutcome complete_cycle(StopReason reason);

  // Has the calling goroutine mark in return for the bytes that it has allocated.
  void assist(std::uint64_t bytes);
  void wake_background_markers();
  // Counts the calling marker as asleep if it has nothing to do. Returns whether it did.
  bool retire_if_idle();
  void mark_in_background();

  AssistSchedule schedule_;
  std::atomic<int> unstarted_markers_;
  std::atomic<int> sleeping_markers_{0};
  rt::Semaphore wake_;
  std::atomic<bool> in_transition_{false};
  StopReason cycle_reason_ = StopReason::kHeap;  // changes only while the world is stopped

  // The cycle that the requester of forced stops has begun. No other goroutine touches it.
  struct ForcedCycle {
    std::uint32_t cycles_before = 0;
    int steps = 0;
  };
  std::optional<ForcedCycle> forced_cycle_;
};

}  // namespace stw::gc
