// The threads of this process, whoever started them.
#pragma once

#include <sys/types.h>

#include <set>

namespace stw::rt {

// Empty if procfs does not say.
std::set<pid_t> all_threads();

}  // namespace stw::rt
