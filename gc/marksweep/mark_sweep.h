// What `parallel` and `concurrent` have in common: one heap, one marker and one sweeper.
#pragma once

#include <optional>

#include "gc/collector.h"
#include "gc/marksweep/marker.h"
#include "gc/marksweep/scavenger.h"
#include "gc/marksweep/space.h"
#include "gc/verifier.h"

namespace stw::gc {

class MarkSweep : public Collector {
 public:
  explicit MarkSweep(const HeapSettings& settings);

  Run take_run(int p, std::size_t pool) final { return space_.take_run(p, pool); }
  Run take_large(int, std::size_t bytes, bool) final { return space_.take_large(bytes); }
  void prepare_large(Run object, std::size_t, bool scanned) final {
    space_.prepare_large(object, scanned);
  }
  void trim() final { scavenger_.offset_growth(); }
  std::uint64_t footprint_bytes() const final { return space_.store().footprint_bytes(); }
  Object object_at(const void* address) const final { return space_.object_at(address); }
  bool is_freed(const void* address) const final { return space_.is_freed(address); }

 protected:
  void begin_cycle(const rt::WorldStop& stop);
  // Once the marker is done.
  void end_cycle(const rt::WorldStop& stop, std::uint64_t root_bytes);
  // Once the world has restarted.
  void after_cycle();

  Space& space() { return space_; }
  Marker& marker() { return marker_; }

 private:
  Space space_;
  Marker marker_;
  Scavenger scavenger_;
  std::optional<Verifier> verifier_;
};

}  // namespace stw::gc
