// Decides who held a watched stop up, and why. Nothing here looks at a thread or a clock, so a
// table of cases can test it.
//
// Boehm can stop a thread at any instruction at which its signal gets through. So a thread that
// runs with the signal blocked is the one that passes no safepoint.
#pragma once

#include "lab/watch/timeline.h"

namespace stw::lab {

// A stretch of the wait, from the end of the one before, and the sample that stands for it.
struct Stretch {
  Duration until;
  Cause cause;
  Code code;
  StackCopy copy;
};

struct Blame {
  Holdout holdout;  // without its places; only a late stop's has a cause
  std::vector<Stretch> stretches;
};

// Empty if there was nobody to wait for. A stop that is still waiting is judged as far as it was
// seen.
std::optional<Blame> blame(const StopStory& story);

}  // namespace stw::lab
