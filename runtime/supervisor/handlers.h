// The runtime's signal handlers: one for the requests of mutator/signals.h, and one for faults.
//
// The first runs on the goroutine's own stack, which makes roots of the interrupted registers and
// of the red zone. The second runs on a stack of its own, since the fault may be an overflow.
#pragma once

namespace stw::rt {

void install_signal_handlers();

}  // namespace stw::rt
