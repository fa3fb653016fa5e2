// How much marking an allocation must pay for, so that a cycle ends before the heap's goal.
#pragma once

#include <algorithm>
#include <cstdint>

#include <stwlab/collector/marker.h>
#include <stwlab/collector/pacer.h>

namespace stw::gc {

// The runway is what the program may allocate between the start of marking and the heap's goal.
// Marking is on schedule while it has done the same share of the last cycle's effort as the program
// has used of the runway. The plan changes only while the world is stopped.
class AssistSchedule {
 public:
  // The share of the room between the live heap and the goal that is left when marking starts.
  static constexpr double kRunway = 0.25;

  void plan(const rt::WorldStop&, const Pacer& pacer, Effort last_effort) {
    start_ = pacer.heap_bytes();
    const std::uint64_t goal = std::max(pacer.goal_bytes(), start_ + kShortestRunway);
    runway_ = goal - start_;
    // Aiming a little short leaves room for the last pieces and the second stop.
    effort_per_byte_ = 1.125 * static_cast<double>(last_effort) / static_cast<double>(runway_);
    expected_ = last_effort;
  }

  // The marking that a goroutine owes for the `allocated` bytes, when all markers together have
  // `done` so much. It is nothing while marking is on schedule, and otherwise enough to catch up.
  Effort owed(const Pacer& pacer, Effort done, std::uint64_t allocated) const {
    const auto used = static_cast<double>(pacer.heap_bytes() - start_);
    // Once marking has taken more than the last cycle did, nothing tells how much is left. Every
    // allocation then pays.
    const bool unplanned = done >= expected_;
    if (!unplanned && static_cast<double>(done) >= used * effort_per_byte_) return 0;
    return static_cast<Effort>(static_cast<double>(allocated) *
                               std::max(1.5 * effort_per_byte_, kLeastEffortPerByte));
  }

  // Marking has fallen so far behind that allocation must wait for it.
  bool overrun(const Pacer& pacer) const {
    return pacer.heap_bytes() > start_ + runway_ + start_ / 4;
  }

 private:
  static constexpr std::uint64_t kShortestRunway = 256 << 10;
  static constexpr double kLeastEffortPerByte = 8;

  std::uint64_t start_ = 0;
  std::uint64_t runway_ = 0;
  Effort expected_ = 0;
  double effort_per_byte_ = 0;
};

}  // namespace stw::gc
