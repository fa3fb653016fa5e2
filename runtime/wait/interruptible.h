// Keeps the instrument's own signals out of the libc calls that a signal would cut short.
//
// Measuring must not change the program, but looking at a thread and then signalling it always
// races with its falling asleep. So this library stands in for each call that can fail with EINTR
// in spite of SA_RESTART. The stand-in uses the handshake of signals.h: the thread announces the
// call and then lets any signal land, and a sender counts itself in and then looks for the call.
#pragma once

#include <cstdint>

#include "runtime/mutator/signals.h"
#include "runtime/observe/sample.h"

namespace stw::rt {

// Whether a signal with this request must not be sent now. A policy's signals always are: the
// EINTR that they cause is part of what it models. So is the last one of a run, which freezes the
// thread before the call can return.
inline bool would_interrupt(const Machine& m, SignalRequest request) {
  const bool is_instrument =
      request == kSampleRequest || (request == kPreemptRequest && ending() != nullptr);
  return is_instrument && m.samples->calls.load() % 2 != 0;
}

}  // namespace stw::rt
