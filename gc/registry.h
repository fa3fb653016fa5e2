// The collectors that STW_COLLECTOR has registered.
#pragma once

#include <stwlab/collector/heap_settings.h>

#include <string>
#include <vector>

namespace stw::gc {

class Collector;

struct Registration {
  std::string name;
  std::string description;
  Collector* (*make)(const HeapSettings&);
  bool may_need_write_barrier;  // it overrides needs_write_barrier()
};

// In the order of loading, so the built-in ones come first. A name may be there twice, since a
// static initialiser has nobody to report that to; stw::validate does.
const std::vector<Registration>& registered_collectors();

}  // namespace stw::gc
