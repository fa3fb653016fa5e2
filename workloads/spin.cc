#include <stwlab/stwlab.h>

namespace {

alignas(64) unsigned long heartbeat;

// This uses a builtin, since std::atomic's members are calls when optimisation is off.
[[noreturn]] void spin_forever() {
  for (;;) __atomic_add_fetch(&heartbeat, 1, __ATOMIC_SEQ_CST);
}

void spin(stw::Workload& w) {
  w.count_progress_in(&heartbeat);
  for (long i = w.get<long>("goroutines"); i > 0; --i) stw::go("spinner", [] { spin_forever(); });
}

}  // namespace

STW_WORKLOAD(spin, "Endless loop with no call: the holdout")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that loop");
