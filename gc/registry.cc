#include "gc/registry.h"

#include <stwlab/collector.h>

namespace stw::gc {
namespace {

// Made on first use, since static initialisers of other files fill it.
std::vector<Registration>& registrations() {
  static std::vector<Registration> all;
  return all;
}

}  // namespace

const std::vector<Registration>& registered_collectors() { return registrations(); }

}  // namespace stw::gc

bool stw::detail::register_collector(std::string_view name, std::string_view description,
                                     MakeCollector make, bool may_need_write_barrier) {
  gc::registrations().push_back(
      {std::string(name), std::string(description), make, may_need_write_barrier});
  return true;
}
