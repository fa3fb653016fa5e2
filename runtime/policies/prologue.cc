#include "runtime/stop/policy.h"

namespace stw::rt {

// The mark is seen at the next function entry.
const Policy& prologue_policy() {
  static constexpr struct Prologue final : MarkingPolicy {
    using MarkingPolicy::MarkingPolicy;
  } kPolicy(
      {.name = "prologue",
       .models = "Go 1.2 to 1.13",
       .description =
           "The stopper marks every running goroutine, which stops at its next function entry"});
  return kPolicy;
}

}  // namespace stw::rt
