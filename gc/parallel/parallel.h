// Stop-the-world mark-sweep: the stopped Ps mark, and sweeping is left to later allocations.
#pragma once

#include "gc/marksweep/mark_sweep.h"

namespace stw::gc {

class Parallel final : public MarkSweep {
 public:
  explicit Parallel(const HeapSettings& settings)
      : MarkSweep(settings), helpers_(marker_count(settings) - 1) {}

  rt::StopOutcome collect(StopReason reason) override;

 private:
  // Returns the bytes of the roots.
  std::uint64_t mark(const rt::WorldStop& stop);

  const int helpers_;
};

}  // namespace stw::gc
