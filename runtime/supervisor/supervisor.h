// The thread that starts a run. It holds no P: it creates the other threads, keeps the time limit,
// and freezes the goroutines that are left at the end.
#pragma once

#include <stwlab/detail/function_ref.h>

#include "runtime/base/ending.h"
#include "runtime/base/settings.h"

namespace stw::rt {

// Runs `main` as the first goroutine, until the run has an ending.
// `at_end` is called as soon as the run has ended, before its goroutines are frozen.
const Ending& supervise(const Settings& chosen, Time limit, detail::FunctionRef<void()> main,
                        detail::FunctionRef<void()> at_end);

// When the run ends, by its duration, if nothing has ended it before.
void set_time_limit(Time limit);

}  // namespace stw::rt
