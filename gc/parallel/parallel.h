// Stop-the-world mark-sweep: the stopped Ps mark, and sweeping is left to later allocations.
#pragma once

#include <stwlab/collector.h>

namespace stw::gc {

class Parallel final : public MarkSweep {
 public:
  explicit Parallel(const HeapSettings& settings)
      : MarkSweep(settings), helpers_(marker_count(settings) - 1) {}

  rt::StopOutcome collect(StopReason reason) override;

 private:
  void mark_in_parallel(const rt::WorldStop& stop);

  const int helpers_;
};

}  // namespace stw::gc
