#include <stwlab/stwlab.h>

#include "pace.h"

namespace {

// Checked at its entry, and calls nothing. Each step needs the one before, so its speed hardly
// depends on what else the core is doing.
[[gnu::noipa]] unsigned long crunch(long rounds, unsigned long x, stw::Progress& progress) {
  for (long round = 0; round < rounds; ++round, progress.step()) {
    for (int i = 0; i < 1000; ++i) x = x * x + 1;
  }
  return x;
}

void chunks(stw::Workload& w) {
  const workloads::Milliseconds length(w.get<double>("ms"));
  stw::Progress uncounted;
  const long rounds = workloads::rounds_for(length, [&](long n) { crunch(n, 3, uncounted); });
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::go("cruncher", [rounds, &progress = w.progress()] {
      for (unsigned long x = 3;;) x = crunch(rounds, x, progress);
    });
  }
}

}  // namespace

STW_WORKLOAD(chunks, "Call-free stretches between calls")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that loop")
    .param("ms", 20.0, "Milliseconds in each stretch", 0.001, 3.6e6);
