// Minimum mutator utilisation: the least share of the Ps' time that the program got in any window.
#pragma once

#include <cstdint>
#include <vector>

namespace stw::lab {

struct Outage {
  std::int64_t at_ns;
  std::int64_t duration_ns;
  int ps;  // how many Ps it takes from the program
};

// Six to a decade, from 1 us to 1000 s.
const std::vector<std::int64_t>& utilisation_windows();

// One figure for each of `windows` (in rising order) that fits in a run from 0 to `wall_ns`.
std::vector<double> minimum_utilisation(const std::vector<Outage>& outages, int procs,
                                        std::int64_t wall_ns,
                                        const std::vector<std::int64_t>& windows);

}  // namespace stw::lab
