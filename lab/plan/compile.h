#pragma once

#include "lab/plan/modules.h"

namespace stw::lab {

// Compiles `source`, or finds it in the cache. Throws BadInput with the compiler's own message.
Module compile(const Source& source, const Build& build);
// The same in two steps, so that one compilation serves every placement.
fs::path compile_object(const Source& source, const Build& build);
Module link(const Source& source, const Build& build, const fs::path& object);

// One of the lists in lib/stwlab/flags, which cmake/Instrument.cmake writes.
Strings toolchain_flags(const std::string& name);
// The plug-in's arguments for the spacing of polls and for a baseline, where they are needed.
Strings plugin_flags(const Build& build);
// Throws BadInput if `input` has changed since `start`, so that its hash is not that of what was
// built.
void refuse_if_changed(const fs::path& directory, const std::string& input,
                       fs::file_time_type start);
// Names a compilation in the cache: by these words, the folder, the compiler and the plug-in.
std::string command_key(const Source& source, Strings line);
// Tells a terminal that a slow step begins, as in "compiling spin.cc with loop checks".
void announce_build(std::string_view verb, const Source& source, const Build& build);

// The compiler that the plug-in was built for.
std::string compiler_path();
// Splits as a shell would at spaces, quotes and backslashes, and expands nothing.
Strings split_words(std::string_view flags);
// The same, without empty words.
Strings split_flags(std::string_view flags);

}  // namespace stw::lab
