#include "runtime/stop/policy_registry.h"

#include <algorithm>
#include <array>
#include <vector>

namespace stw::rt {
namespace {

// The linker decides the order in which the built-in policies register, so it is stated here.
constexpr std::array<std::string_view, 9> kBuiltInOrder = {
    "none", "sysmon", "prologue", "loop", "page", "hotspot", "patch", "signal", "adaptive"};

std::ptrdiff_t rank_of(const Policy* policy) {
  return std::ranges::find(kBuiltInOrder, policy->traits().name) - kBuiltInOrder.begin();
}

// Static constructors of other files call this, perhaps before this file's own have run.
std::vector<Policy*>& registered() {
  static std::vector<Policy*> policies;
  return policies;
}

}  // namespace

void register_policy(Policy& policy) {
  const auto place = std::ranges::upper_bound(registered(), rank_of(&policy), {}, rank_of);
  registered().insert(place, &policy);
}

std::span<Policy* const> all_policies() { return registered(); }

}  // namespace stw::rt
