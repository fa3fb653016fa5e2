// The source is full of calls, and none of them is a safepoint (golang/go issue 12553).
#include <stwlab/stwlab.h>

namespace {

[[gnu::always_inline]] inline unsigned long inlined_step(unsigned long x) { return x * x + 1; }

[[gnu::noipa]] STW_UNCHECKED unsigned long unchecked_step(unsigned long x) { return x ^ (x >> 7); }

[[noreturn]] void call_in_vain(stw::Progress& progress) {
  for (unsigned long x = 3;; progress.step()) x = unchecked_step(inlined_step(x));
}

void inlined(stw::Workload& w) {
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::go("caller", [&progress = w.progress()] { call_in_vain(progress); });
  }
}

}  // namespace

STW_WORKLOAD(inlined, "Endless loop whose calls are inlined or have no check")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that loop");
