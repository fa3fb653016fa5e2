#include <stwlab/stwlab.h>

#include "tree.h"

namespace {

void alloc(stw::Workload& w) {
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::go("allocator", [&progress = w.progress()] {
      for (;; progress.step()) workloads::new_node();
    });
  }
}

}  // namespace

STW_WORKLOAD(alloc, "Endless allocation of 32-byte objects that die at once")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that allocate");
