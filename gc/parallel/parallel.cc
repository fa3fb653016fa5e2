#include "gc/parallel/parallel.h"

#include <stwlab/goroutine.h>

#include <atomic>
#include <limits>

#include "gc/roots.h"
#include "runtime/platform/lock.h"

namespace stw::gc {
namespace {

constexpr Effort kUnlimited = std::numeric_limits<Effort>::max();
// A heap that one thread marks within this much is not worth waking another for.
constexpr Effort kEffortAlone = 128 << 10;
constexpr std::size_t kRootPartsAlone = 4;

}  // namespace

rt::StopOutcome Parallel::collect(StopReason reason) {
  space().finish_sweeping();
  const rt::StopOutcome outcome =
      rt::stop_the_world({.reason = reason}, [this](const rt::WorldStop& stop) {
        stop.work().phase = Phase::kCollect;
        begin_cycle(stop);
        const rt::Time begin = rt::now();
        mark(stop);
        stop.work().mark_ns = (rt::now() - begin).count();
        end_cycle(stop);
      });
  if (outcome == rt::StopOutcome::kDone) after_cycle();
  return outcome;
}

void Parallel::mark(const rt::WorldStop& stop) {
  const std::size_t parts = root_parts();
  std::atomic<std::size_t> claimed{0};
  std::atomic<std::size_t> added{0};
  const auto add_next_roots = [&](int p) {
    if (claimed.load(std::memory_order_relaxed) >= parts) return false;
    const std::size_t part = claimed.fetch_add(1, std::memory_order_relaxed);
    if (part >= parts) return false;
    visit_root_part(stop, part,
                    [&](const void* begin, const void* end) { marker().add_roots(p, begin, end); });
    // Release: pairs with done(), which must then see the packets that hold these roots.
    added.fetch_add(1, std::memory_order_release);
    return true;
  };
  const auto done = [&] {
    return added.load(std::memory_order_acquire) == parts && marker().done();
  };

  const int own = processor_id();
  for (std::size_t i = 0; i < kRootPartsAlone; ++i) add_next_roots(own);
  marker().drain(own, kEffortAlone, Marker::Until::kDone);
  if (done()) return;

  stop.run_in_parallel(helpers_, [&](int p) {
    for (rt::Backoff backoff; !done();) {
      if (marker().drain(p, kUnlimited, Marker::Until::kDone) > 0 || add_next_roots(p)) {
        backoff = {};
      } else {
        backoff.wait_awake();
      }
    }
  });
}

}  // namespace stw::gc
