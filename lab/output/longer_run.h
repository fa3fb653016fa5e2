#pragma once

#include "lab/analysis/projection.h"

namespace stw::lab {

// The `stwlab run` command that repeats the cell with enough requests to support a tail of this
// share. A record does not say where the user's own code is, so FILE or PROGRAM stands for that.
std::string longer_run(const Cell& cell, const Waits& waits, double tail_share);

}  // namespace stw::lab
