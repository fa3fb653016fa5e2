// Real work with a known slowdown, for trying --cost on a quiet machine. See docs/cost.md.
#include <stwlab/stwlab.h>

#include "has_checks.h"

namespace {

// It is the same code in every build.
[[gnu::noipa]] STW_UNCHECKED unsigned long multiply(long times, unsigned long x) {
  for (long i = 0; i < times; ++i) x = x * x + 1;
  return x;
}

long times_for(stw::Workload& w) {
  return 100 * (100 + (has_checks() ? w.get<long>("percent") : 0));
}

void counting(stw::Workload& w) {
  stw::go("worker", [times = times_for(w), &progress = w.progress()] {
    for (unsigned long x = 3;; progress.step()) x = multiply(times, x);
  });
}

void finishing(stw::Workload& w) {
  stw::go("worker", [times = times_for(w)] { multiply(10'000 * times, 3); });
}

}  // namespace

STW_WORKLOAD(counting, "Counts").endless().param("percent", 0, "More work with checks", 0);
STW_WORKLOAD(finishing, "Finishes").param("percent", 0, "More work with checks", 0);
