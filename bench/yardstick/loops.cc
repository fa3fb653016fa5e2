// A program with 2,000 call-free loops, for a policy whose work grows with their number. It takes
// long to compile, and so is no built-in workload. Its twin is in ../go/loads.go.
#include <stwlab/stwlab.h>

#include "../many_loops.h"

namespace {

using stw::bench::kLoops;

// Coprime with kLoops, so that even a short run meets loops from all over the program's text.
constexpr std::size_t kStride = 773;

alignas(64) unsigned long heartbeat;

// It lasts much longer than a stop, and less than the usual time between two.
struct LongLoop {
  template <std::size_t>
  [[gnu::noipa]] static void run() {
    for (int i = 0; i < 20'000; ++i) __atomic_add_fetch(&heartbeat, 1, __ATOMIC_SEQ_CST);
  }
};

void loops(stw::Workload&) {
  stw::go("looper", [] {
    for (std::size_t i = 0;; i = (i + kStride) % kLoops) stw::bench::kCopiesOf<LongLoop>[i]();
  });
}

}  // namespace

STW_WORKLOAD(loops, "2,000 call-free loops, which take turns").endless();
