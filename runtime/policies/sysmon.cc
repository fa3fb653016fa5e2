#include "runtime/stop/policy.h"

namespace stw::rt {

// The stopper does nothing, and profits from the mark that ends a time slice.
const Policy& sysmon_policy() {
  static constexpr struct Sysmon final : Policy {
    using Policy::Policy;
  } kPolicy({.name = "sysmon",
             .models = "The 10 ms rule alone",
             .description =
                 "As none, and when sysmon marks a goroutine for having run out its time slice",
             .stopper_asks = false,
             .sysmon_works_during_stops = true});
  return kPolicy;
}

}  // namespace stw::rt
