// `--build`: a program that is made by its own build system.
#pragma once

#include "lab/plan/modules.h"

namespace stw::lab {

// Runs the source's build command in a copy of its folder, with our compilers in place of the usual
// ones, unless the cache has the result. Throws BadInput if the build fails, with its output, or if
// it makes no such executable with checks. Safe to call from several threads.
Module build_project(const Source& source, const Build& build);

}  // namespace stw::lab
