#include "runtime/stop/policy.h"

namespace stw::rt {

// Nobody is told: a goroutine sees the request when it next calls into the runtime.
const Policy& none_policy() {
  static constexpr struct None final : Policy {
    using Policy::Policy;
  } kPolicy({.name = "none",
             .models = "Go 1.0, 1.1",
             .description = "Stops only where it allocates, uses a channel, blocks, yields or "
                            "enters a syscall; no time slices",
             .time_slices = false,
             .stopper_asks = false});
  return kPolicy;
}

}  // namespace stw::rt
