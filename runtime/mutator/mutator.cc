#include "runtime/mutator/mutator.h"

namespace stw::rt {

static_assert(offsetof(Mutator, traced_since) == kCacheLineBytes);

constinit GrowingSpan<Mutator*> mutators;

}  // namespace stw::rt
