// The plainest collector: one thread marks the whole heap while the world is stopped. Allocation,
// sweeping and pacing come from MarkSweep, so all that is left to write is the cycle.
//
//   stwlab run trees --gc parallel,./serial.cc
#include <stwlab/collector.h>

namespace {

using namespace stw;

class Serial final : public gc::MarkSweep {
 public:
  using MarkSweep::MarkSweep;

  rt::StopOutcome collect(StopReason reason) override {
    // Whatever the last cycle left unswept would otherwise lengthen the pause.
    finish_sweeping();
    const rt::StopOutcome outcome =
        rt::stop_the_world({.reason = reason}, [this](const rt::WorldStop& stop) {
          stop.work().phase = Phase::kCollect;
          begin_cycle(stop);
          for (const gc::RootClass roots : gc::kRootClasses) add_roots(stop, roots);
          mark(stop);
          end_cycle(stop);
        });
    if (outcome == rt::StopOutcome::kDone) after_cycle();
    return outcome;
  }
};

}  // namespace

STW_COLLECTOR(Serial, "serial", "One thread marks the whole heap while the world is stopped");
