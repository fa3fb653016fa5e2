// Finds out why a P is late, while it is late.
//
// At each look the time since the last one is charged to what the thread was doing. Its CPU clock
// says whether it ran; if it did not, procfs says whether it slept or waited for a CPU; if it did,
// a signal samples where. The heaviest charge is the cause. Code is blamed only on the evidence of
// a sample after which the thread ran on and still did not stop.
#pragma once

#include <span>

#include "runtime/machine.h"
#include "runtime/stop_log.h"

namespace stw::rt {

// Nothing touches a thread before it is this late.
inline constexpr Duration kLate = std::chrono::microseconds(100);

class LateWatch {
 public:
  explicit LateWatch(Time requested) : requested_(requested), next_look_(requested + kLate / 2) {}

  Time next_look() const { return next_look_; }
  void look(std::span<Processor* const> late, Time time);

  // After the restart. There is at least one suspect.
  const Diagnosis* diagnose(std::span<Processor* const> suspects, const StopEntry& entry) const;

 private:
  Time requested_;
  Time next_look_;
  Time last_look_{};
};

}  // namespace stw::rt
