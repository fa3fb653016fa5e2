// The stopper does nothing. It profits when sysmon trips a guard to end a time slice.
#include <stwlab/policy.h>

namespace stw::rt {
namespace {

class Sysmon final : public Policy {
 public:
  constexpr Sysmon()
      : Policy({.name = "sysmon",
                .models = "The 10 ms rule alone",
                .description = "As none, and at a function entry once sysmon finds that the "
                               "goroutine has run out its time slice",
                .stopper_asks = false,
                .sysmon_works_during_stops = true}) {}
};

STW_POLICY(Sysmon);

}  // namespace
}  // namespace stw::rt
