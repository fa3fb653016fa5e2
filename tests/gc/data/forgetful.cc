// A collector with a deliberate fault: it forgets the root blocks. So it frees an object that only
// a Root, a channel or a boxed closure holds.
#include <stwlab/collector.h>

namespace {

using namespace stw;

class Forgetful final : public gc::MarkSweep {
 public:
  using MarkSweep::MarkSweep;

  rt::StopOutcome collect(StopReason reason) override {
    finish_sweeping();
    const rt::StopOutcome outcome =
        rt::stop_the_world({.reason = reason}, [this](const rt::WorldStop& stop) {
          stop.work().phase = Phase::kCollect;
          begin_cycle(stop);
          add_roots(stop, gc::RootClass::kGlobals);
          add_roots(stop, gc::RootClass::kGoroutines);
          mark(stop);
          end_cycle(stop);
        });
    if (outcome == rt::StopOutcome::kDone) after_cycle();
    return outcome;
  }
};

}  // namespace

STW_COLLECTOR(Forgetful, "forgetful", "Faulty on purpose: it forgets the root blocks");
