// Loads that hold stops up in known ways. Each guilty line carries its load's name.
#include <dlfcn.h>
#include <stwlab/stwlab.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

namespace {

[[gnu::noipa]] void check() {}

volatile unsigned long state = 3;

[[gnu::noipa]] void crunch(long steps) {
  for (long i = 0; i < steps; ++i) state = state * state + 1;  // crunching
}

void sleep_in_turn() {
  for (;; check()) usleep(20'000);  // sleeping
}

void nap_in_library() {
  const auto nap = reinterpret_cast<long (*)()>(dlsym(dlopen("./libnap.so", RTLD_NOW), "nap"));
  for (;; check()) state = nap();  // napping
}

void culprits(stw::Workload& w) {
  const auto load = w.get<std::string>("load");
  if (load == "crunching") {
    stw::go([] {
      for (;;) crunch(10'000'000);
    });
  } else if (load == "sleeping") {
    for (int i = 1; i < stw::procs(); ++i) stw::go([] { sleep_in_turn(); });
  } else if (load == "napping") {
    stw::go([] { nap_in_library(); });
  } else if (load == "threaded") {
    std::thread([] { crunch(1L << 60); }).detach();
    stw::go([] { stw::sleep(std::chrono::hours(1)); });
  } else {
    stw::go([status = load == "exiting" ? 0 : 3] {
      stw::gc::collect();
      std::exit(status);
    });
  }
}

}  // namespace

STW_WORKLOAD(culprits, "Holds stops up as it is told").endless().param("load", "crunching", "");
