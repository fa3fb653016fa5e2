// Loops hold an instruction that does nothing, until the stopper turns it into a jump to a check.
#include <linux/membarrier.h>
#include <stwlab/policy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace stw::rt {
namespace {

// If the kernel lacks the command, the next interrupt of each CPU has the same effect.
void membarrier(membarrier_cmd command) { syscall(SYS_membarrier, command, 0, 0); }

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

  void start() override {
    prepare_patch_sites(Patching::kRequired);
    membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
  }

  void request(Mutators running) override {
    BroadcastPolicy::request(running);
    has_serialised_ = false;
  }

  // A CPU is sure to run changed code only after a serialising instruction. Real ones see the
  // change at once, so only a stop that is late pays for one.
  void retry(Mutators late) override {
    trip_guards(late);
    if (!std::exchange(has_serialised_, true)) {
      membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    }
  }

 private:
  void broadcast(Mutators stopping) override { patch_sites(stopping); }
  void recall() override { restore_sites(); }

  bool has_serialised_ = false;
};

STW_POLICY(Patch);

}  // namespace
}  // namespace stw::rt
