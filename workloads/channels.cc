#include <stwlab/stwlab.h>

namespace {

void channels(stw::Workload& w) {
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::Chan<long> ping;
    stw::Chan<long> pong;
    stw::go("echo", [ping, pong] {
      while (const auto value = ping.recv()) pong.send(*value);
    });
    stw::go("pinger", [&w, &progress = w.progress(), ping, pong] {
      for (long value = 0;; ++value) {
        ping.send(value);
        if (pong.recv() != value) w.fail("the echo differs from what was sent");
        progress.step();
      }
    });
  }
}

}  // namespace

STW_WORKLOAD(channels, "Round trips over unbuffered channels")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Pairs of goroutines");
