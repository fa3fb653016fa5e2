#include "runtime/signals.h"

#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "runtime/code_map.h"
#include "runtime/policy.h"
#include "runtime/preempt.h"
#include "runtime/sample.h"
#include "runtime/stack.h"
#include "runtime/stop_log.h"
#include "runtime/torture.h"
#include "runtime/trace.h"
#include "runtime/world.h"

namespace stw::rt {
namespace {

// As in Go: debuggers pass it on, libc does not use it, and a stray one is harmless.
constexpr int kSignal = SIGURG;
constexpr std::size_t kFaultStackBytes = std::size_t{128} << 10;

pid_t process;
struct sigaction previous_fault_action;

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

void on_request(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Machine* m = current_machine();
  if (m == nullptr) return;
  const std::uint32_t requests = m->signal_requests.exchange(0);
  if (m->processor == nullptr || !m->processor->is(ProcessorState::kRunning)) return;

  const Interrupted interrupted(context);
  const CodeKind place = place_of(*m, interrupted);
  if ((requests & kSampleRequest) != 0) take_sample(*m, interrupted, place);
  if ((requests & ~kSampleRequest) == 0) return;

  const bool anywhere = (requests & kStopAnywhereRequest) != 0 && !in_runtime();
  if (place != CodeKind::kInstrumented && !anywhere) return refuse(*m->processor, requests, place);
  answer_signal(*m, place == CodeKind::kInstrumented);
}

void on_fault(int signal, siginfo_t* info, void* context) {
  Machine* m = current_machine();
  const bool from_kernel = info->si_code > 0;
  if (Interrupted interrupted(context);
      from_kernel && is_poll_page(info->si_addr) && interrupted.at_page_poll()) {
    if (m == nullptr || m->processor == nullptr || in_runtime()) return interrupted.skip_poll();
    store_guard(kStackPreempt);
    return interrupted.divert_poll_to_morestack();
  }
  if (m != nullptr && m->goroutine != nullptr) {
    if (from_kernel && is_guard_page(*m->goroutine, info->si_addr)) fail_stack_overflow();
    std::array<char, 160> line;  // dprintf would call malloc, which may be what crashed
    const int length = std::snprintf(line.data(), line.size(), "segmentation fault in %s\n",
                                     describe_caller().data());
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), length);
  }
  // Not ours: the fault happens again, under the handler that was there before.
  sigaction(signal, &previous_fault_action, nullptr);
  if (!from_kernel) raise(signal);
}

}  // namespace

void install_signal_handlers() {
  process = getpid();
  struct sigaction action {};
  action.sa_sigaction = on_request;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(kSignal, &action, nullptr);

  // After an overflow there is no room on the goroutine's stack. Nor may a request stop the thread
  // on the other stack, where no roots are looked for.
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaddset(&action.sa_mask, kSignal);
  sigaction(SIGSEGV, &action, &previous_fault_action);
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
  pthread_sigmask(SIG_UNBLOCK, &ours, nullptr);
}

bool send_signal(Machine& m, SignalRequest request) {
  m.signal_senders.fetch_add(1);
  const bool in_syscall = m.in_syscall.load();
  const std::uint32_t pending = in_syscall ? request : m.signal_requests.fetch_or(request);
  torture();
  if (!in_syscall && (pending == 0 || kSignalsGoAstray)) tgkill(process, m.probe.id(), kSignal);
  m.signal_senders.fetch_sub(1);
  return (pending & request) == 0;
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
