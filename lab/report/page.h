#pragma once

#include "lab/report/figures.h"

namespace stw::lab {

// One page that needs no other file. The figures have been rendered into `directory`.
std::string report_page(const Figures& figures, const fs::path& directory);

}  // namespace stw::lab
