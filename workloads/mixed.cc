#include <stwlab/stwlab.h>

#include "pace.h"

namespace {

using workloads::Clock;
using workloads::Milliseconds;

// Enough that reading the clock, which is foreign code, takes a negligible share of the time.
constexpr int kCallsPerClockRead = 4096;

[[gnu::noipa]] unsigned long step(unsigned long x) { return x * x + 1; }

[[noreturn]] void work(Milliseconds between_yields, stw::Progress& progress) {
  for (unsigned long x = 3;; stw::yield()) {
    const auto start = Clock::now();
    while (Clock::now() - start < between_yields) {
      for (int i = 0; i < kCallsPerClockRead; ++i) x = step(x);
      progress.step();
    }
  }
}

[[noreturn]] void hold_out() {
  for (volatile unsigned long x = 3;;) x = x * x + 1;
}

void mixed(stw::Workload& w) {
  const Milliseconds between_yields(w.get<double>("yield_ms"));
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::go("worker",
            [between_yields, &progress = w.progress()] { work(between_yields, progress); });
  }
  for (long i = w.get<long>("holdouts"); i > 0; --i) stw::go("holdout", [] { hold_out(); });
}

}  // namespace

STW_WORKLOAD(mixed, "Workers that call constantly and yield every few ms, beside call-free loops")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Workers")
    .param("yield_ms", 5.0, "Milliseconds between a worker's yields", 0.01, 3.6e6)
    .param("holdouts", 0, "Goroutines in an endless loop with no call", 0, stw::kMaxProcs);
