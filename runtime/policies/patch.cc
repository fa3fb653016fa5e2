// Loops have no poll, until the stopper patches a call of a check into each.
//
// Nothing here makes the other CPUs serialise: the signal that samples a late thread does. To wait
// for them in membarrier would blind the stopper, and blame it for a CPU that a hypervisor has.
#include <stwlab/policy.h>

namespace stw::rt {
namespace {

class Patch final : public BroadcastPolicy {
 public:
  constexpr Patch()
      : BroadcastPolicy({.name = "patch",
                         .models = "Code patching, after Agesen",
                         .description = "As prologue, and the stopper patches a check into "
                                        "every loop",
                         .reach = Reach::kLoops,
                         .instrumentation = "patch",
                         .insists_on_slices = true,
                         .asks_with = "patching"}) {}

  void start() override { prepare_patch_sites(Patching::kRequired); }

 private:
  void broadcast(Mutators stopping) override { patch_sites(stopping); }
  void recall() override { restore_sites(); }
};

STW_POLICY(Patch);

}  // namespace
}  // namespace stw::rt
