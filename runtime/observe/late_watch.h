// Looks at each late mutator while it is late, to find out why; verdict.h then decides.
//
// The time since the last look is charged to what the thread was doing. Its CPU clock says whether
// it ran. If it did not, procfs says whether it slept, and where, or waited for a CPU. If it did, a
// signal samples where. Where the clock is too coarse to tell, an answered signal shows that it
// ran.
#pragma once

#include <span>

#include "runtime/observe/stop_log.h"
#include "runtime/observe/verdict.h"

namespace stw::rt {

void reserve_late_watch();

class LateWatch {
 public:
  explicit LateWatch(Time requested) : requested_(requested), next_look_(requested + kLate / 2) {}

  Time next_look() const { return next_look_; }
  void look(Mutators late, Time time);

  // Notes time that the stopper spent in the policy's own syscalls.
  void add_asking(Duration spent) { asking_ += spent; }

  // After the restart. The suspects are the mutators that never came, or else the last to come.
  const Diagnosis* diagnose(Mutators suspects, const Mutator& own, const StopEntry& entry,
                            bool cpus_were_short) const;

 private:
  Time requested_;
  Time next_look_;
  Time last_look_{};
  Duration asking_{};
  std::size_t turn_ = 0;  // the late mutator that gets the next costly look
};

}  // namespace stw::rt
