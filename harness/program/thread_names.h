#pragma once

#include <stwlab/result.h>

namespace stw::harness {

// Names each thread in the records of a program's run: as the program last named it, or else after
// the function that it started in.
void name_threads(Result& result);

}  // namespace stw::harness
