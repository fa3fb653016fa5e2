// One signal, SIGURG, carries every request to a thread. supervisor/handlers.h answers them.
//
// The requests are bits in the thread's record. Whoever sets the first sends the signal, and the
// handler takes them all, so at most one signal is pending.
//
// No signal may interrupt stw::blocking. A sender counts itself in and then reads `in_syscall`;
// the thread sets that and then reads the count, and lets any signal land before its syscall
// begins. The same handshake, with `calls`, keeps the instrument's own signals out of the calls of
// libc that they would cut short. A policy's signals are let in there: the EINTR that they cause
// is part of what the policy models.
#pragma once

#include <csignal>
#include <cstdint>

#include "runtime/mutator/mutator.h"

namespace stw::rt {

// As in Go: debuggers pass it on, libc does not use it, and a stray one is harmless.
inline constexpr int kRequestSignal = SIGURG;

enum SignalRequest : std::uint32_t {
  kSampleRequest = 1,           // only note where the thread is
  kStopRequest = 2,             // stand still, if the policy accepts the place
  kEndSliceRequest = 4,         // end the time slice, if it is in checked code
  kPassProcessorRequest = 8,    // go on with its wait, but let others have its P
  kShowWaitRequest = 16,        // note where it is deadlocked, and halt
  kFreezeRequest = 32,          // the run is over: stand still, if it is in checked code
  kFreezeAnywhereRequest = 64,  // the same, anywhere outside the runtime
};

// ThreadSanitizer defers a signal, and leaves it with the goroutine that it interrupted, which may
// never run again. There, the bits do not tell whether a signal is on its way.
#ifdef __SANITIZE_THREAD__
inline constexpr bool kSignalsGoAstray = true;
#else
inline constexpr bool kSignalsGoAstray = false;
#endif

// Call once, before any signal is sent.
void prepare_to_send_signals();
// Sends the bare signal.
void interrupt_thread(pid_t thread);
// Whether this process sent the signal to one of its threads, as send_signal() does.
bool was_sent_by_us(const siginfo_t& info);

// Returns whether the request is a new one. It may travel with a signal that is already pending.
bool send_signal(MutatorThread& thread, SignalRequest request);

// Sends kShowWaitRequest, also into stw::blocking: that call will never return anyway.
void signal_deadlocked_thread(MutatorThread& thread);

void let_signals_land(const MutatorThread& thread);

// For after `in_syscall` or `calls` is set, with a fence in between.
inline void keep_signals_from_syscall(const MutatorThread& thread) {
  const bool in_flight = thread.signal_senders.load() != 0 || thread.signal_requests.load() != 0;
  if (in_flight || kSignalsGoAstray) [[unlikely]] {
    let_signals_land(thread);
  }
}

}  // namespace stw::rt
