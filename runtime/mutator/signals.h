// One signal, SIGURG, carries every request to an M.
//
// The requests are bits in the M. Whoever sets the first sends the signal, and the handler takes
// them all, so at most one signal is pending. The handler runs on the goroutine's own stack, which
// makes roots of the interrupted registers and of the red zone.
//
// No signal may interrupt stw::blocking. A sender counts itself in and then reads `in_syscall`;
// the M sets that and then reads the count, and lets any signal land before its syscall begins.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/scheduler/machine.h"

namespace stw::rt {

enum SignalRequest : std::uint32_t {
  kSampleRequest = 1,          // only note where the thread is
  kPreemptRequest = 2,         // stop, or end the slice, if it is in instrumented code
  kStopAnywhereRequest = 4,    // stop anywhere outside the runtime
  kEndSliceRequest = 8,        // as kPreemptRequest, but from sysmon, and so in no stop's counts
  kPassProcessorRequest = 16,  // go on with its wait, but let others have its P
  kShowWaitRequest = 32,       // note where it is deadlocked, and halt
};

// ThreadSanitizer defers a signal, and leaves it with the goroutine that it interrupted, which may
// never run again. There, the bits do not tell whether a signal is on its way.
#ifdef __SANITIZE_THREAD__
inline constexpr bool kSignalsGoAstray = true;
#else
inline constexpr bool kSignalsGoAstray = false;
#endif

void install_signal_handlers();
void prepare_thread_for_signals();

// Returns whether the request is a new one. It may travel with a signal that is already pending.
bool send_signal(Machine& m, SignalRequest request);

// Sends kShowWaitRequest, also into stw::blocking: that call will never return anyway.
void signal_deadlocked_thread(Machine& m);

// As send_signal(), for the thread that runs `p`, with the signal counted and traced.
void preempt_by_signal(const Processor& p, SignalRequest request);
// One P after another, as Go does.
void mark_and_signal(std::span<Processor* const> late, SignalRequest request);

void let_signals_land(const Machine& m);

// For after `in_syscall` is set, with a fence in between.
inline void keep_signals_from_syscall(const Machine& m) {
  const bool in_flight = m.signal_senders.load() != 0 || m.signal_requests.load() != 0;
  if (in_flight || kSignalsGoAstray) [[unlikely]] {
    let_signals_land(m);
  }
}

}  // namespace stw::rt
