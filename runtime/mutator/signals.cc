#include "runtime/mutator/signals.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "runtime/base/torture.h"
#include "runtime/mutator/code_map.h"
#include "runtime/mutator/program_signals.h"
#include "runtime/observe/sample.h"
#include "runtime/observe/stop_log.h"
#include "runtime/observe/trace.h"
#include "runtime/scheduler/preempt.h"
#include "runtime/scheduler/stack.h"
#include "runtime/stop/policy.h"
#include "runtime/stop/world.h"
#include "runtime/supervisor/crash.h"
#include "runtime/supervisor/deadlock_watch.h"
#include "runtime/wait/interruptible.h"
#include "runtime/wait/sleeping_threads.h"

namespace stw::rt {
namespace {

// As in Go: debuggers pass it on, libc does not use it, and a stray one is harmless.
constexpr int kSignal = SIGURG;
constexpr std::size_t kFaultStackBytes = std::size_t{128} << 10;

pid_t process;

CodeKind place_of(const Machine& m, const Interrupted& interrupted) {
  return in_runtime() || m.goroutine == nullptr ? CodeKind::kRuntime : kind_of(interrupted.pc());
}

// The entry that counts a signal with these requests, if any does.
StopEntry* stop_served_by(std::uint32_t requests) {
  const std::uint32_t epoch = stop_epoch().load();
  const bool serves = (requests & (kPreemptRequest | kStopAnywhereRequest)) != 0;
  return serves && is_stopping(epoch) ? &stop_entry(epoch) : nullptr;
}

void refuse(const Processor& p, std::uint32_t requests, CodeKind place) {
  trace_instant(TraceKind::kSignalRefused, p);
  if (StopEntry* entry = stop_served_by(requests)) {
    ++(place == CodeKind::kForeign ? entry->refused_foreign_code : entry->refused_runtime);
  }
}

void answer_requests(Machine& m, std::uint32_t requests, void* context) {
  Interrupted interrupted(context);
  if ((requests & kShowWaitRequest) != 0) show_wait_and_halt(m, interrupted);
  if (m.processor == nullptr || !m.processor->is(ProcessorState::kRunning)) return;
  m.last_found_waiting.store(interrupted.at_restarted_syscall(SYS_futex),
                             std::memory_order_relaxed);

  const CodeKind place = place_of(m, interrupted);
  if ((requests & kSampleRequest) != 0) take_sample(m, interrupted, place);
  const bool may_stop = !in_runtime() && m.goroutine != nullptr &&
                        is_on_stack(*m.goroutine, __builtin_frame_address(0));

  if ((requests & (kPreemptRequest | kStopAnywhereRequest | kEndSliceRequest)) != 0) {
    const bool in_own_code = place == CodeKind::kInstrumented;
    if (may_stop && (in_own_code || (requests & kStopAnywhereRequest) != 0)) {
      answer_signal(m, in_own_code, interrupted_program_handler(context));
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
  const bool ours = requests != 0 && info->si_code == SI_TKILL && info->si_pid == process;
  if (!ours) call_program_handler(signal, info, context);
}

void answer_page_poll(const Machine* m, Interrupted& interrupted) {
  const auto* stack_pointer = reinterpret_cast<const void*>(interrupted.stack_pointer());
  if (m == nullptr || m->processor == nullptr || in_runtime() ||
      !is_on_stack(*m->goroutine, stack_pointer)) {
    return interrupted.skip_poll();
  }
  store_guard(kStackPreempt);
  interrupted.divert_poll_to_morestack();
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const Machine* m = current_machine();
  Interrupted interrupted(context);
  if (signal == SIGSEGV && info->si_code > 0) {  // from the kernel
    if (is_poll_page(info->si_addr) && interrupted.at_page_poll()) {
      return answer_page_poll(m, interrupted);
    }
    if (m != nullptr && m->goroutine != nullptr && is_guard_page(*m->goroutine, info->si_addr)) {
      fail_stack_overflow();
    }
  }
  if (call_program_handler(signal, info, context)) return;
  if (const Goroutine* culprit = overflowed_goroutine()) fail_stack_overflow(*culprit);
  crash(*info, interrupted);
}

}  // namespace

void install_signal_handlers() {
  process = getpid();
  adopt_program_handlers();
  struct sigaction action{};
  action.sa_sigaction = on_request;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  take_signal(kSignal, action);

  // After an overflow there is no room on the goroutine's stack.
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaddset(&action.sa_mask, kSignal);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) take_signal(fault, action);
}

void prepare_thread_for_signals() {
  const stack_t stack{.ss_sp = reserve_memory(kFaultStackBytes, "a thread"),
                      .ss_flags = 0,
                      .ss_size = kFaultStackBytes};
  sigaltstack(&stack, nullptr);
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, kSignal);
  sigaddset(&ours, SIGSEGV);
  sigaddset(&ours, kHandlerMarker);
  pthread_sigmask(SIG_UNBLOCK, &ours, nullptr);
}

bool send_signal(Machine& m, SignalRequest request) {
  m.signal_senders.fetch_add(1);
  // A thread that has left the wait which sysmon saw may be in a call that a signal would cut
  // short.
  const bool moved_on = request == kPassProcessorRequest && m.samples->calls.load() != m.calls_seen;
  const bool in_syscall = m.in_syscall.load() || moved_on || would_interrupt(m, request);
  const std::uint32_t pending = in_syscall ? request : m.signal_requests.fetch_or(request);
  torture();
  if (!in_syscall && (pending == 0 || kSignalsGoAstray)) tgkill(process, m.probe.id(), kSignal);
  m.signal_senders.fetch_sub(1);
  return (pending & request) == 0;
}

void signal_deadlocked_thread(Machine& m) {
  m.signal_requests.fetch_or(kShowWaitRequest);
  tgkill(process, m.thread.load(), kSignal);
}

void preempt_by_signal(const Processor& p, SignalRequest request) {
  if (!p.is(ProcessorState::kRunning) || !send_signal(*p.machine.load(), request)) return;
  trace_instant(TraceKind::kSignalSent, p);
  if (StopEntry* entry = stop_served_by(request)) ++entry->signals_sent;
}

void mark_and_signal(std::span<Processor* const> late, SignalRequest request) {
  for (const Processor* p : late) {
    mark(*p);
    preempt_by_signal(*p, request);
  }
}

void let_signals_land(const Machine& m) {
  for (Backoff backoff; m.signal_senders.load() != 0;) backoff.wait();
  getppid();  // a pending signal is delivered on the way back from any syscall
}

}  // namespace stw::rt
