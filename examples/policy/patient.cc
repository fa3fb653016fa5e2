// Gives a goroutine 50 us to reach a function entry, and only then sends Go's signal. Code that
// makes calls never pays for a signal, and a loop that makes none waits 50 us longer.
//
//     stwlab run calls spin --preempt signal,./patient.cc
#include <stwlab/policy.h>

namespace {

using namespace stw::rt;

class Patient final : public TrippingPolicy {
 public:
  Patient()
      : TrippingPolicy({.name = "patient",
                        .models = "An example",
                        .description = "As prologue, with a signal after 50 us",
                        .reach = stw::Reach::kOwnCode,
                        .insists_on_slices = true,
                        .asks_with = "tgkill"}) {}

  Duration first_retry() const override { return std::chrono::microseconds(50); }

  void retry(Mutators late) override {
    trip_guards(late);
    for (const Mutator* mutator : late) signal_to_stop(*mutator);
  }

  void end_slice(const Mutator& mutator) override { signal_to_end_slice(mutator); }
};

}  // namespace

STW_POLICY(Patient);
