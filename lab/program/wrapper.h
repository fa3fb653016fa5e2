// The compiler for programs: GCC, with the checks and the runtime added to whatever it is asked.
#pragma once

#include "lab/plan/modules.h"

namespace stw::lab {

enum class Language : std::uint8_t { kC, kCxx };

// The compiler of the version that the plug-in was built for.
std::string compiler_for(Language language);

// The command line that does what the compiler would do with `arguments`, but with the checks of
// `build`, whose own flags are not added. Throws BadInput if they ask for a static executable.
Strings with_checks(Language language, const Build& build, Strings arguments);

// `stwlab cc` and `stwlab c++`. Replaces this process by the compiler, or throws.
[[noreturn]] void become_compiler(Language language, Strings arguments);

}  // namespace stw::lab
