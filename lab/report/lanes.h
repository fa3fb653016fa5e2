// What the figures and the page have in common when they draw one stop.
#pragma once

#include "lab/output/scene.h"

namespace stw::lab {

inline constexpr std::size_t kMostLanes = 32;
// Indexed by Doing.
inline constexpr std::array kDoingColours{"#99bb77", "#882255", "#d4d4d4",
                                          "#ddcc77", "#332288", "#f3f3f3"};

}  // namespace stw::lab
