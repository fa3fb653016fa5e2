// What `stwlab predict` prints.
#pragma once

#include "lab/analysis/forecast.h"

namespace stw::lab {

// The table, with what it assumes and why it declines what it does.
std::string forecast_text(const Dataset& dataset, const std::vector<Forecast>& forecasts,
                          bool markdown);
// A row for each cell and size.
std::string forecast_csv(const Dataset& dataset, const std::vector<Forecast>& forecasts);

}  // namespace stw::lab
