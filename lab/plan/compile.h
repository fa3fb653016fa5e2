#pragma once

#include "lab/plan/modules.h"

namespace stw::lab {

// Compiles `source`, or finds it in the cache. Throws BadInput with the compiler's own message.
Module compile(const Source& source, const Build& build);

// The compiler that the plug-in was built for.
std::string compiler_path();
// Splits as a shell would at spaces, quotes and backslashes, and expands nothing.
Strings split_flags(std::string_view flags);

}  // namespace stw::lab
