// The mark first, since it is some twenty times quicker than a signal where it works at all.
//
// A stop needs no safepoint. Roots are found conservatively and the goroutine resumes on the same
// thread, so it can stand still at any instruction outside the runtime, provided that the stopper
// takes no lock that it could hold. A time slice is different: other goroutines run meanwhile, and
// they do call malloc.
#include "runtime/mutator/signals.h"
#include "runtime/stop/policy.h"

namespace stw::rt {
namespace {

// A few times what an answer to the mark takes, and a fraction of what a signal does.
constexpr Duration kGrace = std::chrono::microseconds(2);

class Adaptive final : public Policy {
 public:
  constexpr Adaptive()
      : Policy({.name = "adaptive",
                .models = "Our own",
                .description = "The mark first; a signal only for a P that is late, and that "
                               "stops it anywhere, inside libc too",
                .insists_on_slices = true,
                .asks_with = "tgkill"}) {}

  void request(Processors running) const override {
    mark(running);
    // No grace for a goroutine that did not answer the mark last time.
    for (const Processor* p : running) {
      const Goroutine* g = p->stopped_by_signal.load(std::memory_order_relaxed);
      if (g != nullptr && g == p->goroutine.load(std::memory_order_relaxed)) {
        preempt_by_signal(*p, kStopAnywhereRequest);
      }
    }
  }

  Duration first_retry() const override { return kGrace; }

  void retry(Processors late) const override { mark_and_signal(late, kStopAnywhereRequest); }

  void end_slice(Processor& p) const override { preempt_by_signal(p, kEndSliceRequest); }
};

}  // namespace

const Policy& adaptive_policy() {
  static constexpr Adaptive kPolicy;
  return kPolicy;
}

}  // namespace stw::rt
