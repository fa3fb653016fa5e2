// It differs from prologue only in where the compiler puts checks.
#include <stwlab/policy.h>

namespace stw::rt {
namespace {

class Loop final : public TrippingPolicy {
 public:
  constexpr Loop()
      : TrippingPolicy({.name = "loop",
                        .models = "OCaml 5",
                        .description = "As prologue, with checks on loop back edges too",
                        .reach = Reach::kLoops,
                        .instrumentation = "loop"}) {}
};

STW_POLICY(Loop);

}  // namespace
}  // namespace stw::rt
