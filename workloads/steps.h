// The frame of a program that repeats one step on one goroutine.
#pragma once

#include <stwlab/stwlab.h>

#include <atomic>

#include "pace.h"

namespace workloads {

// Collects, calls `step(laps)` as often as the parameter `warm_up` says, and starts a goroutine
// that calls it `count` times more. `checksum()` checks the heap and sums it up. It is called only
// if that goroutine has finished, since one that was cut short may be frozen inside a step.
template <class Step, class Checksum>
void run_steps(stw::Workload& w, const char* goroutine, long count, Step step, Checksum checksum) {
  static Laps laps;
  static std::atomic<bool> finished;
  const auto repeat = [step](long times) {
    laps.start();
    for (long i = 0; i < times; ++i) {
      step(laps);
      laps.lap();
    }
  };

  stw::gc::collect();
  repeat(w.get<long>("warm_up"));
  stw::go(goroutine, [repeat, count] {
    repeat(count);
    finished = true;
  });
  w.on_finish([&w, checksum] {
    w.metric("worst_delay_ns", nanoseconds(laps.longest()));
    if (finished) w.metric("checksum", static_cast<double>(checksum()));
  });
}

}  // namespace workloads
