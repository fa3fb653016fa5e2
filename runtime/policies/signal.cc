// Go's asynchronous preemption: a signal goes with every mark, and counts only in the program's
// own code.
#include "runtime/mutator/signals.h"
#include "runtime/stop/policy.h"

namespace stw::rt {
namespace {

class Signal final : public Policy {
 public:
  constexpr Signal()
      : Policy({.name = "signal",
                .models = "Go 1.14+",
                .description = "As prologue, with a signal sent at once; refused outside "
                               "instrumented code, and retried",
                .insists_on_slices = true,
                .asks_with = "tgkill"}) {}

  void request(Processors running) const override { retry(running); }

  void retry(Processors late) const override { mark_and_signal(late, kPreemptRequest); }

  void end_slice(Processor& p) const override { preempt_by_signal(p, kEndSliceRequest); }
};

}  // namespace

const Policy& signal_policy() {
  static constexpr Signal kPolicy;
  return kPolicy;
}

}  // namespace stw::rt
