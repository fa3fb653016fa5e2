#include <stwlab/stwlab.h>

#include <cstring>
#include <vector>

namespace {

// The check at its entry is the only one between two copies.
[[gnu::noipa]] void copy(std::vector<char>& to, const std::vector<char>& from) {
  std::memmove(to.data(), from.data(), from.size());
  asm volatile("");  // no tail call, so that this frame shows in the holdout's stack
}

void large_copies(stw::Workload& w) {
  const auto bytes = w.get<std::size_t>("mib") << 20;
  const auto goroutines = w.get<std::size_t>("goroutines");
  if (2 * bytes * goroutines > stw::usable_memory() / 2) {
    w.fail("the buffers would fill more than half of memory: lower mib or goroutines");
  }
  for (std::size_t i = 0; i < goroutines; ++i) {
    // Filling both buffers faults their pages in before measuring starts.
    stw::go("copier", [from = std::vector<char>(bytes, 1), to = std::vector<char>(bytes, 2),
                       &progress = w.progress()]() mutable {
      for (;; progress.step()) copy(to, from);
    });
  }
}

}  // namespace

STW_WORKLOAD(large_copies, "Repeated large copy inside libc, with one checked call between copies")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that copy")
    .param("mib", 64, "MiB in each copy", 1, 1 << 16);
