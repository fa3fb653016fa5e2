// The guard comes first, since it is some twenty times quicker than a signal where it works at all.
//
// A stop needs no safepoint. Roots are found conservatively and the goroutine resumes on the same
// thread, so it can stand still at any instruction outside the runtime, provided that the stopper
// takes no lock that it could hold. A time slice is different: other goroutines run meanwhile, and
// they do call malloc.
#include <stwlab/policy.h>

namespace stw::rt {
namespace {

// A few times what an answer to a tripped guard takes, and a fraction of what a signal does.
constexpr Duration kGrace = std::chrono::microseconds(2);

class Adaptive final : public Policy {
 public:
  constexpr Adaptive()
      : Policy({.name = "adaptive",
                .models = "Our own",
                .description = "The guard first; a signal only for a P that is late, and that "
                               "stops it anywhere, inside libc too",
                .reach = Reach::kAnywhere,
                .insists_on_slices = true,
                .asks_with = "tgkill"}) {}

  void request(Mutators running) override {
    trip_guards(running);
    // A goroutine that did not answer its guard last time gets no grace.
    for (const Mutator* mutator : running) {
      if (needed_signal_last_time(*mutator)) signal_to_stop(*mutator);
    }
  }

  Duration first_retry() const override { return kGrace; }

  void retry(Mutators late) override {
    for (const Mutator* mutator : late) {
      trip_guard(*mutator);
      signal_to_stop(*mutator);
    }
  }

  bool on_signal(const Interruption& /*at*/) override { return true; }

  void end_slice(const Mutator& mutator) override { signal_to_end_slice(mutator); }
};

STW_POLICY(Adaptive);

}  // namespace
}  // namespace stw::rt
