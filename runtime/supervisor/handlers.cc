#include "runtime/supervisor/handlers.h"

#include <sys/syscall.h>

#include "runtime/mutator/code_map.h"
#include "runtime/mutator/program_signals.h"
#include "runtime/mutator/signals.h"
#include "runtime/observe/sample.h"
#include "runtime/observe/trace.h"
#include "runtime/roots/guests.h"
#include "runtime/scheduler/preempt.h"
#include "runtime/scheduler/stack.h"
#include "runtime/stop/asking.h"
#include "runtime/supervisor/crash.h"
#include "runtime/supervisor/deadlock_watch.h"
#include "runtime/wait/sleeping_threads.h"

namespace stw::rt {
namespace {

constexpr std::uint32_t kPreemptingRequests =
    kStopRequest | kEndSliceRequest | kFreezeRequest | kFreezeAnywhereRequest;

CodeKind place_of(const Machine& m, const Interrupted& interrupted) {
  return in_runtime() || m.goroutine == nullptr ? CodeKind::kRuntime : kind_of(interrupted.pc());
}

// Whether one of the requests is to be answered where the thread is.
bool accepts(std::uint32_t requests, const Interruption& at) {
  if ((requests & kFreezeAnywhereRequest) != 0) return true;
  const bool needs_checked_code = (requests & (kEndSliceRequest | kFreezeRequest)) != 0;
  if (needs_checked_code && at.code == CodeKind::kChecked) return true;
  const Region region;  // the policy's own code may have checks
  return (requests & kStopRequest) != 0 && settings.policy->on_signal(at);
}

void refuse(const Mutator& mutator, std::uint32_t requests, CodeKind place) {
  trace_instant(TraceKind::kSignalRefused, mutator);
  if (StopEntry* entry = stop_served_by(requests)) {
    ++(place == CodeKind::kForeign ? entry->refused_foreign_code : entry->refused_runtime);
  }
}

void answer_requests(Machine& m, std::uint32_t requests, void* context) {
  Interrupted interrupted(context);
  if ((requests & kShowWaitRequest) != 0) show_wait_and_halt(m, interrupted);
  if (m.processor == nullptr || !m.processor->is(MutatorState::kRunning)) return;
  m.last_found_waiting.store(interrupted.at_restarted_syscall(SYS_futex),
                             std::memory_order_relaxed);

  const CodeKind place = place_of(m, interrupted);
  if ((requests & kSampleRequest) != 0) take_sample(m, m.goroutine, interrupted, place);
  const bool may_stop = !in_runtime() && m.goroutine != nullptr &&
                        is_on_stack(*m.goroutine, __builtin_frame_address(0));

  if ((requests & kPreemptingRequests) != 0) {
    if (may_stop && accepts(requests, {*m.processor, place, interrupted.pc()})) {
      answer_signal(m, place == CodeKind::kChecked, interrupted_program_handler(context));
    } else {
      refuse(*m.processor, requests, place);
    }
  }
  // ThreadSanitizer may call us long after the signal, with a copy of its context.
  if ((requests & kPassProcessorRequest) != 0 && may_stop && is_on_stack(*m.goroutine, context)) {
    wait_without_processor(m, interrupted);
  }
}

void on_request(int signal, siginfo_t* info, void* context) {
  Machine* m = current_machine();
  const std::uint32_t requests = m == nullptr ? 0 : m->signal_requests.exchange(0);
  if (requests != 0) answer_requests(*m, requests, context);
  const bool expected = answer_holder() || requests != 0;
  if (!expected || !was_sent_by_us(*info)) call_program_handler(signal, info, context);
}

// Returns false if the policy does not claim the fault.
bool answer_policy_fault(const siginfo_t& info, Interrupted& interrupted) {
  const Machine* m = current_machine();
  const auto* stack_pointer = reinterpret_cast<const void*>(interrupted.stack_pointer());
  const bool may_stop = m != nullptr && m->processor != nullptr && !in_runtime() &&
                        is_on_stack(*m->goroutine, stack_pointer);
  const Region region;  // the policy's own code may have checks
  const std::size_t length = settings.policy->on_fault(
      {info.si_signo, info.si_addr, interrupted.pc(),
       is_poll_page(info.si_addr) && interrupted.at_page_poll(),
       info.si_addr == reinterpret_cast<void*>(STW_ARMED_POLL) && interrupted.at_thread_poll()});
  if (length == 0) return false;
  interrupted.skip(length);
  if (may_stop) {
    store_guard(kStackPreempt);
    interrupted.divert_to_morestack();
  }
  return true;
}

void on_fault(int signal, siginfo_t* info, void* context) {
  Interrupted interrupted(context);
  const bool raised_by_cpu = info->si_code > 0;
  if (raised_by_cpu && answer_policy_fault(*info, interrupted)) return;
  const Goroutine* g = current_goroutine();
  if (raised_by_cpu && signal == SIGSEGV && g != nullptr && is_guard_page(*g, info->si_addr)) {
    fail_stack_overflow();
  }
  if (call_program_handler(signal, info, context)) return;
  if (const Goroutine* culprit = overflowed_goroutine()) fail_stack_overflow(*culprit);
  crash(*info, interrupted);
}

}  // namespace

void install_signal_handlers() {
  prepare_to_send_signals();
  adopt_program_handlers();
  struct sigaction action{};
  action.sa_sigaction = on_request;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  take_signal(kRequestSignal, action);

  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaddset(&action.sa_mask, kRequestSignal);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) take_signal(fault, action);
}

}  // namespace stw::rt
