// Go's asynchronous preemption: a signal goes with every tripped guard, and counts only in the
// program's own code.
#include <stwlab/policy.h>

namespace stw::rt {
namespace {

class Signal final : public Policy {
 public:
  constexpr Signal()
      : Policy({.name = "signal",
                .models = "Go 1.14+",
                .description = "As prologue, with a signal sent at once; refused outside "
                               "checked code, and retried",
                .reach = Reach::kOwnCode,
                .insists_on_slices = true,
                .asks_with = "tgkill"}) {}

  void request(Mutators running) override { retry(running); }

  // One mutator after another, as Go does.
  void retry(Mutators late) override {
    for (const Mutator* mutator : late) {
      trip_guard(*mutator);
      signal_to_stop(*mutator);
    }
  }

  void end_slice(const Mutator& mutator) override { signal_to_end_slice(mutator); }
};

STW_POLICY(Signal);

}  // namespace
}  // namespace stw::rt
