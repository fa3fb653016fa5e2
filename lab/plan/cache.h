// The folder of compiled modules. A file's time of modification is that of its last use.
#pragma once

#include "lab/support/files.h"

namespace stw::lab {

// Creates the folder if need be. Throws BadInput if it cannot be written.
fs::path cache_directory();

// Notes that the file was used now. Returns false if it is not there.
bool keep_in_cache(const fs::path& file);

// Deletes what has not been used for 30 days, and what a killed compilation left that long ago.
void prune_cache();

}  // namespace stw::lab
