#include "runtime/mutator/signals.h"

#include <stwlab/runtime/lock.h>
#include <unistd.h>

#include "runtime/base/torture.h"

namespace stw::rt {
namespace {

pid_t process;

bool must_hold_back(const MutatorThread& thread, SignalRequest request) {
  if (thread.in_syscall.load()) return true;
  switch (request) {
    case kSampleRequest:
    case kFreezeRequest: return thread.calls.load() % 2 != 0;
    // A thread that has left the wait which sysmon saw may be in a call that would be cut short.
    case kPassProcessorRequest: return thread.calls.load() != thread.calls_seen;
    default: return false;
  }
}

}  // namespace

void prepare_to_send_signals() { process = getpid(); }

void interrupt_thread(pid_t thread) { tgkill(process, thread, kRequestSignal); }

bool was_sent_by_us(const siginfo_t& info) {
  return info.si_code == SI_TKILL && info.si_pid == process;
}

bool send_signal(MutatorThread& thread, SignalRequest request) {
  thread.signal_senders.fetch_add(1);
  bool is_new = false;
  if (!must_hold_back(thread, request)) {
    const std::uint32_t pending = thread.signal_requests.fetch_or(request);
    is_new = (pending & request) == 0;
    torture();
    if (pending == 0 || kSignalsGoAstray) interrupt_thread(thread.probe.id());
  }
  thread.signal_senders.fetch_sub(1);
  return is_new;
}

void signal_deadlocked_thread(MutatorThread& thread) {
  thread.signal_requests.fetch_or(kShowWaitRequest);
  interrupt_thread(thread.probe.id());
}

void let_signals_land(const MutatorThread& thread) {
  for (Backoff backoff; thread.signal_senders.load() != 0;) backoff.wait();
  getppid();  // a pending signal is delivered on the way back from any syscall
}

}  // namespace stw::rt
