// Measures the CPU time of the program's plain threads, for which no stop waits.
#pragma once

#include <stwlab/runtime/clock.h>
#include <sys/types.h>

#include <set>

namespace stw::harness {

class PlainThreads {
 public:
  // On the thread that starts the run, before the runtime or the collector has started any other.
  PlainThreads();
  // Takes the threads that have appeared since to be the runtime's. The program has yet to run.
  void note_runtime_threads();

  // Of all the threads that are not the runtime's, those that have ended included.
  rt::Duration cpu_time() const;

 private:
  std::set<pid_t> earlier_;
  std::set<pid_t> runtime_;
};

}  // namespace stw::harness
