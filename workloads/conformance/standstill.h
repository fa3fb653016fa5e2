// Stopping the world with no collection, to watch whether anything moves meanwhile.
#pragma once

#include <stwlab/runtime/collector_support.h>
#include <unistd.h>

#include "check.h"

namespace conformance {

// Runs during a stop, and so must have no checks.
STW_UNCHECKED inline bool stand_still(const Companions& mutators) {
  const long before = mutators.steps();
  usleep(300);  // This gives the CPU to any thread that was wrongly left running.
  return mutators.steps() == before;
}

inline void stop_and_watch(const Companions& mutators) {
  bool still = false;
  const auto watch = [&](const stw::rt::WorldStop&) { still = stand_still(mutators); };
  stw::rt::await_restart();
  while (stw::rt::stop_the_world({.reason = stw::StopReason::kForced}, watch) !=
         stw::rt::StopOutcome::kDone) {
  }
  expect(still, "a goroutine went on running while the world was stopped");
}

// Before each stop it waits for a step, which shows that the last restart reached the mutators.
inline void stop_repeatedly(const Companions& mutators, int stops) {
  for (int stop = 0; stop < stops; ++stop) {
    mutators.await_step();
    stop_and_watch(mutators);
  }
}

}  // namespace conformance
