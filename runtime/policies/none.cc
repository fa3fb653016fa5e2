// Nobody is told: a goroutine sees the request when it next calls into the runtime.
#include <stwlab/policy.h>

namespace stw::rt {
namespace {

class None final : public Policy {
 public:
  constexpr None()
      : Policy({.name = "none",
                .models = "Go 1.0, 1.1",
                .description = "Stops only where it allocates, uses a channel, blocks, yields or "
                               "enters a syscall; no time slices",
                .reach = Reach::kRuntimeCalls,
                .time_slices = false,
                .stopper_asks = false}) {}
};

STW_POLICY(None);

}  // namespace
}  // namespace stw::rt
