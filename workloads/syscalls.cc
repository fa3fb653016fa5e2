#include <stwlab/stwlab.h>

#include <ctime>

namespace {

void syscalls(stw::Workload& w) {
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::go("sleeper", [&progress = w.progress()] {
      constexpr timespec kNap{.tv_sec = 0, .tv_nsec = 200'000};
      for (;; progress.step()) stw::blocking([&] { nanosleep(&kNap, nullptr); });
    });
  }
}

}  // namespace

STW_WORKLOAD(syscalls, "Endless 200 us sleeps in the kernel, inside stw::blocking")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that sleep");
