// The guard and patching come first, since they are some twenty times quicker than a signal where
// they work at all.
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

// To patch more takes longer than a signal does.
constexpr std::size_t kMostSites = 5'000;

bool patching_pays() { return patch_site_count() != 0 && patch_site_count() <= kMostSites; }

class Adaptive final : public BroadcastPolicy {
 public:
  constexpr Adaptive()
      : BroadcastPolicy({.name = "adaptive",
                         .models = "Our own",
                         .description =
                             "The guard and patching first; for a P that is late, a signal that "
                             "stops it anywhere, inside libc too",
                         .reach = Reach::kAnywhere,
                         .instrumentation = "patch",
                         .insists_on_slices = true,
                         .asks_with = "tgkill"}) {}

  void start() override {
    if (patch_site_count() <= kMostSites) prepare_patch_sites(Patching::kOptional);
  }

  void request(Mutators running) override {
    BroadcastPolicy::request(running);
    // A goroutine that needed a signal last time gets no grace.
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

  void end_slice(const Mutator& mutator) override {
    if (patching_pays()) BroadcastPolicy::end_slice(mutator);
    if (slice_is_over(mutator)) signal_to_end_slice(mutator);
  }

 private:
  void broadcast(Mutators stopping) override {
    if (patching_pays()) patch_sites(stopping);
  }

  void recall() override { restore_sites(); }
};

STW_POLICY(Adaptive);

}  // namespace
}  // namespace stw::rt
