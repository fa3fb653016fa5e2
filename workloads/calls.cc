#include <stwlab/stwlab.h>

#include <atomic>

namespace {

alignas(64) std::atomic<unsigned long> heartbeat;

// noipa keeps this a real call, and so keeps the check at its entry.
[[gnu::noipa]] void beat() { ++heartbeat; }

[[noreturn]] void call_forever() {
  for (;;) beat();
}

void calls(stw::Workload& w) {
  w.count_progress_in(&heartbeat);
  for (long i = w.get<long>("goroutines"); i > 0; --i) stw::go("caller", [] { call_forever(); });
}

}  // namespace

STW_WORKLOAD(calls, "Endless loop that calls a function")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that loop");
