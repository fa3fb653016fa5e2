#pragma once

namespace stw::gc {

// Throws std::invalid_argument, naming the function, if any loaded code would call libgc itself.
// Here libgc finds no root and never collects unasked, so such a call would go wrong in silence.
void refuse_calls_to_libgc();

}  // namespace stw::gc
