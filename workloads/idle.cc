#include <stwlab/stwlab.h>

namespace {

void idle(stw::Workload& w) {
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    // They sleep, since waiting for ever on a channel would be reported as a deadlock.
    stw::go("idler", [] {
      for (;;) stw::sleep(std::chrono::hours(24));
    });
  }
}

}  // namespace

STW_WORKLOAD(idle, "Parked goroutines and nothing else: the floor under every other figure")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that stay parked");
