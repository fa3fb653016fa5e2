#include "runtime/stop/policy.h"

namespace stw::rt {

// It differs from prologue only in where the compiler puts checks.
const Policy& loop_policy() {
  static constexpr struct Loop final : MarkingPolicy {
    using MarkingPolicy::MarkingPolicy;
  } kPolicy({.name = "loop",
             .models = "OCaml 5, HotSpot 10+",
             .description = "As prologue, with checks on loop back edges too",
             .instrumentation = "loop"});
  return kPolicy;
}

}  // namespace stw::rt
