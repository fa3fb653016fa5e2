// A tripped guard is seen at the next function entry.
#include <stwlab/policy.h>

namespace stw::rt {
namespace {

class Prologue final : public TrippingPolicy {
 public:
  constexpr Prologue()
      : TrippingPolicy({.name = "prologue",
                        .models = "Go 1.2 to 1.13",
                        .description = "The stopper trips the guard of every running goroutine, "
                                       "which stops at its next function entry"}) {}
};

STW_POLICY(Prologue);

}  // namespace
}  // namespace stw::rt
