#include "gc/parallel/parallel.h"

#include <stwlab/goroutine.h>
#include <stwlab/runtime/lock.h>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace stw::gc {
namespace {

// A heap that one thread marks within this much is not worth waking another for.
constexpr Effort kEffortAlone = 128 << 10;
// The globals, the root blocks and the first 128 goroutines.
constexpr std::size_t kRootPartsAlone = 4;

}  // namespace

rt::StopOutcome Parallel::collect(StopReason reason) {
  const std::uint32_t cycles = pacer().cycles();
  finish_sweeping();
  // Another goroutine may have collected while this one swept, and the heap needs no second one.
  if (reason == StopReason::kHeap && pacer().cycles() != cycles) return rt::StopOutcome::kGaveWay;
  const rt::StopOutcome outcome =
      rt::stop_the_world({.reason = reason}, [this](const rt::WorldStop& stop) {
        stop.work().phase = Phase::kCollect;
        begin_cycle(stop);
        const rt::Time begin = rt::now();
        mark_in_parallel(stop);
        stop.work().mark_ns = (rt::now() - begin).count();
        end_cycle(stop);
      });
  if (outcome == rt::StopOutcome::kDone) after_cycle();
  return outcome;
}

void Parallel::mark_in_parallel(const rt::WorldStop& stop) {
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

  // The requester begins alone, which is enough for a small heap.
  const int own = processor_id();
  const rt::Time begin = rt::now();
  for (std::size_t i = 0; i < kRootPartsAlone; ++i) add_next_roots(own);
  stop.work().roots_ns = (rt::now() - begin).count();
  marker().drain(own, kEffortAlone, Marker::Until::kDone);
  if (done()) return;

  // The markers work side by side, so the roots' share of the pause is the most that any one spent.
  rt::SpinLock lock;
  rt::Duration most_on_roots{};
  stop.run_in_parallel(helpers_, [&](int p) {
    rt::Duration on_roots{};
    const auto add_timed_roots = [&] {
      const rt::Time from = rt::now();
      const bool found = add_next_roots(p);
      if (found) on_roots += rt::now() - from;
      return found;
    };
    for (rt::Backoff backoff; !done();) {
      const bool marked = marker().drain(p, kUnlimitedEffort, Marker::Until::kDone) > 0;
      if (marked || add_timed_roots()) {
        backoff = {};
      } else {
        backoff.wait_awake();
      }
    }
    const std::lock_guard hold(lock);
    most_on_roots = std::max(most_on_roots, on_roots);
  });
  stop.work().roots_ns += most_on_roots.count();
}

}  // namespace stw::gc
