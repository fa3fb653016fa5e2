// Running one side of a row, and reading its figures.
#pragma once

#include <filesystem>
#include <limits>
#include <map>
#include <string>

#include "bench/yardstick/rows.h"

namespace stw::bench {

// A wait that never ended.
inline constexpr double kHang = std::numeric_limits<double>::infinity();

// What one process measured.
struct Trial {
  std::map<std::string, double> figures;
  bool hung = false;
  std::string error;
  std::string runtime;  // Go's version
};

struct GoBinaries {
  std::filesystem::path go126;
  std::filesystem::path go113;
};

Trial run_trial(const Command& command, const GoBinaries& go, int seed);

// In nanoseconds or bytes; kHang; or NaN if the trial failed or lacks the figure.
double figure(const Trial& trial, const Measure& measure);
bool is_size(const Measure& measure);

std::string name_of(Program program);

}  // namespace stw::bench
