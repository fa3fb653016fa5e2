#include "gc/marksweep/mark_sweep.h"

namespace stw::gc {

MarkSweep::MarkSweep(const HeapSettings& settings)
    : Collector(settings),
      space_(settings, pacer().limit_bytes()),
      marker_(space_.layout(), settings.procs),
      scavenger_(space_, pacer()) {
  if (settings.verify) verifier_.emplace(*this);
}

void MarkSweep::begin_cycle(const rt::WorldStop& stop) {
  pacer().begin_cycle(stop);
  space_.begin_marking(stop);
  marker_.begin(stop, space_.white());
  if (verifier_) verifier_->before_marking(stop);
}

void MarkSweep::end_cycle(const rt::WorldStop& stop, std::uint64_t root_bytes) {
  if (verifier_) verifier_->after_marking(stop);
  space_.end_marking(stop);
  pacer().end_cycle(stop, marker_.marked_bytes(), root_bytes);
}

void MarkSweep::after_cycle() {
  // Dead objects are poisoned at once, so that a use of one shows.
  if (verifier_) space_.finish_sweeping();
  scavenger_.wake_if_needed();
}

}  // namespace stw::gc
