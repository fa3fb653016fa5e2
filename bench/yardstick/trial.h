// What one process measured.
//
// Every program but the stwlab command prints one line of JSON: an object whose keys end in _ns or
// _bytes. A number is a figure. A list NAME_ns holds samples, and gives the figures NAME_p50_ns and
// NAME_p99_ns. `runtime` is the peer's name and version, and `checksum` sums up the work done.
#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "bench/yardstick/rows.h"

namespace stw::bench {

// A wait that never ended.
inline constexpr double kHang = std::numeric_limits<double>::infinity();

struct Trial {
  std::map<std::string, double> figures;
  bool hung = false;
  std::string error = {};
  std::string runtime = {};
};

// Each side's trials, in the order of the rounds. A peer that is not installed has no entry.
using Trials = std::map<Side, std::vector<Trial>>;

}  // namespace stw::bench
