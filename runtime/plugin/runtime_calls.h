// Declarations of the functions that the plug-in makes checked code call.
#pragma once

#include "runtime/plugin/gcc.h"

namespace stw::plugin {

// Call once, as the plug-in is loaded, so that GCC's own garbage collector spares the declarations.
void keep_runtime_declarations(const char* plugin);

// The C function `name`, which is defined elsewhere. It does not throw, unless the caller says so.
tree runtime_function(const std::string& name, tree type);

// A statement that calls it. The types of its parameters are those of `arguments`.
gcall* call_runtime(const std::string& name, tree result_type, const std::vector<tree>& arguments);

}  // namespace stw::plugin
