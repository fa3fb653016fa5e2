#pragma once

#include "lab/report/figures.h"
#include "lab/report/history.h"

namespace stw::lab {

// One page that needs no other file. The figures have been rendered into `directory`.
std::string report_page(const Figures& figures, Histories& histories, const fs::path& directory);

}  // namespace stw::lab
