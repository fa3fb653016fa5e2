#include <array>

#include "runtime/stop/policy.h"

// One entry for each policies/NAME.cc, in the order that tables show them.
#define STW_POLICIES(X) X(none) X(sysmon) X(prologue) X(loop) X(page) X(signal) X(adaptive)

namespace stw::rt {

#define STW_DECLARE(name) const Policy& name##_policy();
STW_POLICIES(STW_DECLARE)

std::span<const Policy* const> all_policies() {
#define STW_LIST(name) &name##_policy(),
  static const std::array policies{STW_POLICIES(STW_LIST)};
  return policies;
}

}  // namespace stw::rt
