// The tables and notes that the terminal and the report share.
#pragma once

#include "lab/analysis/dataset.h"
#include "lab/support/table.h"

namespace stw::lab {

// "2.5ms", or "> 1s" for a lower bound.
std::string format_estimate(const Estimate& ns);

Table stops_table(const Dataset& dataset);
// What the workloads themselves reported; empty if none did.
Table metrics_table(const Dataset& dataset);
// Empty without --cost.
Table cost_table(const Dataset& dataset);
// "+3.0%" for a ratio of 1.03.
std::string format_slowdown(double ratio);
// The names of those metrics.
Strings workload_metrics(const Dataset& dataset);

// What a reader must know to read the tables rightly.
Strings caveats(const Dataset& dataset);
// A message for each distinct fault in each cell.
Strings faults(const Dataset& dataset);
// "AMD EPYC 7R13, 2 usable CPUs, Linux 6.1, GCC 12.2.0, stwlab 0.1.0".
std::string machine_summary(const Values& context);

}  // namespace stw::lab
