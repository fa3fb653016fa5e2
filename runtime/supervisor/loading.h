// What the runtime learns as checked code is loaded: each such file announces itself from its
// static constructors, as <stwlab/instrumented.h> and the plug-in arrange.
#pragma once

#include <stwlab/policy.h>

#include <string>

namespace stw::rt {

// Why the loaded code cannot run under a policy that needs `instrumentation`; empty if it can.
std::string instrumentation_problem(const Policy::Traits& policy);

}  // namespace stw::rt
