// Zeroing a large allocation is a long loop inside the runtime (golang/go issue 42642).
#include <stwlab/stwlab.h>

namespace {

void clear(stw::Workload& w) {
  const auto bytes = w.get<std::size_t>("mib") << 20;
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::go("allocator", [&w, &progress = w.progress(), bytes] {
      for (;; progress.step()) {
        char* block = stw::gc::make_array<char>(bytes);
        if (block[0] != 0 || block[bytes - 1] != 0) w.fail("new memory was not zeroed");
        block[0] = block[bytes - 1] = 1;
      }
    });
  }
}

}  // namespace

STW_WORKLOAD(clear, "Allocates a large zeroed array, repeatedly")
    .endless()
    .param("goroutines", 1, "Goroutines that allocate", 1, stw::kMaxProcs)
    .param("mib", 200, "MiB in each array", 1, 1 << 20);
