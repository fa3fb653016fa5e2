// HdrHistogram's percentile distribution, as text, in microseconds.
#pragma once

#include "lab/analysis/dataset.h"
#include "lab/support/files.h"

namespace stw::lab {

std::string hgrm_text(const Distribution& samples);
// Two files for each row: its time-to-safepoint and its pause.
void write_hgrm_files(const Dataset& dataset, const fs::path& directory);

}  // namespace stw::lab
