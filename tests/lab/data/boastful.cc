// A policy with a deliberate fault: it claims to stop loops, which have no checks to trip.
#include <stwlab/policy.h>

namespace {

class Boastful final : public stw::rt::TrippingPolicy {
 public:
  Boastful()
      : TrippingPolicy(
            {.name = "boastful", .models = "", .description = "", .reach = stw::Reach::kLoops}) {}
};

}  // namespace

STW_POLICY(Boastful);
