#pragma once

#include "lab/report/history.h"

namespace stw::lab {

// The JSON that stop_browser.js reads, whose types it describes. It holds no "<", and so can stand
// inside a script element.
std::string stop_data(const Dataset& dataset, const std::vector<ShownRun>& runs);

}  // namespace stw::lab
