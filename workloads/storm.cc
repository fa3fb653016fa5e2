// Signals that are refused and sent again must not starve their target (golang/go issue 37741).
#include <stwlab/detail/thread.h>
#include <stwlab/stwlab.h>

#include <atomic>

#include "pace.h"

namespace {

std::atomic<long> stretches;

// The allocator and the write barrier cannot be stopped for a few instructions. This stays in that
// state for far longer, which no real program should do.
[[gnu::noipa]] STW_UNCHECKED void unsafe_stretch(long rounds) {
  stw::detail::begin_unstoppable();
  volatile unsigned long x = 3;
  for (long i = 0; i < rounds * 500; ++i) x = x * x + 1;
  stw::detail::end_unstoppable();
}

[[gnu::noipa]] void count_stretch() { ++stretches; }

void storm(stw::Workload& w) {
  const workloads::Milliseconds length(w.get<double>("ms"));
  const long rounds = workloads::rounds_for(length, unsafe_stretch);
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::go("unsafe", [rounds] {
      for (;; count_stretch()) unsafe_stretch(rounds);
    });
  }
  w.on_finish([&w] { w.metric("stretches", static_cast<double>(stretches)); });
}

}  // namespace

STW_WORKLOAD(storm, "Long stretches in which the runtime refuses every signal")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that loop")
    .param("ms", 5.0, "Milliseconds in each stretch", 0.001, 3.6e6);
