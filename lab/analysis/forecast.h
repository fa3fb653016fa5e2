// Which cells are projected to which sizes, and which real runs stand beside each projection.
#pragma once

#include "lab/analysis/projection.h"

namespace stw::lab {

inline constexpr std::array kProjectedFractions{0.5, 0.99};

struct ProjectedSize {
  int procs;
  std::array<std::optional<Estimate>, kProjectedFractions.size()> figures = {};
  const Cell* real = nullptr;  // runs of the same load at this size, if there are any
};

struct Forecast {
  const Cell* cell;
  const Waits* waits;  // null if nothing can be projected from this cell
  AskingCosts costs = {};
  std::vector<ProjectedSize> sizes = {};  // those that are smaller than the cell have no figures

  int measured_procs() const { return waits->threads + 1; }
};

// One for each cell with forced stops, unless the same load was also measured on fewer Ps.
std::vector<Forecast> make_forecasts(const Dataset& dataset, const WaitCollector& waits,
                                     const std::vector<int>& procs);

}  // namespace stw::lab
