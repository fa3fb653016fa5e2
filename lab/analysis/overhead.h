// The lower-bound overhead of a collector, after Cai, Blackburn, Bond and Maas, "Distilling the
// Real Cost of Production Garbage Collectors" (ISPASS 2022). docs/report.md gives the method.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

// The median use over a cell's runs. Absent unless every sound run finished its load and recorded
// it, since the others alone would be only the lucky ones.
std::optional<Interval> use_by_whole_load(const Cell& cell, Resource resource);

// For each cell whose load finishes: its total over the least distilled cost of that load under any
// collector and heap size, so that 1.2 is an overhead of at least 20%. `resource` is kWall or kCpu.
std::map<const Cell*, Interval> lower_bound_overheads(const Dataset& dataset, Resource resource);

}  // namespace stw::lab
