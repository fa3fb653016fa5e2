#include "lab/watch/probe.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <cerrno>

#include "lab/support/files.h"
#include "lab/support/text.h"
#include "runtime/observe/sample.h"
#include "runtime/platform/sleeping_call.h"

namespace stw::lab {
namespace {

using rt::Registers;

bool has_signal(std::uint64_t mask, int signal) { return (mask >> (signal - 1) & 1) != 0; }

std::string task_file(pid_t thread, const char* name) {
  return read_file(fmt::format("/proc/{0}/task/{0}/{1}", thread, name)).value_or("");
}

void add_stack(StackCopy& copy, pid_t thread) {
  std::array<std::byte, rt::kSampledStackBytes> room;
  const std::size_t bytes = watch::read_stack(thread, copy.registers.values[Registers::kRsp], room);
  copy.stack.assign(room.begin(), room.begin() + static_cast<std::ptrdiff_t>(bytes));
}

Registers in_dwarf_order(const user_regs_struct& held) {
  Registers registers;
  unsigned name = 0;
  for (const auto value :
       {held.rax, held.rdx, held.rcx, held.rbx, held.rsi, held.rdi, held.rbp, held.rsp, held.r8,
        held.r9, held.r10, held.r11, held.r12, held.r13, held.r14, held.r15, held.rip}) {
    registers.set(name++, value);
  }
  return registers;
}

bool is_in_syscall(const user_regs_struct& held) { return static_cast<long>(held.orig_rax) >= 0; }

// Most calls start again by themselves after a hold, but a few, such as epoll_wait, fail with
// EINTR. This gives them the kernel's own code for "start again, unless a signal handler runs
// first". A close that fails so has freed its descriptor all the same.
void undo_interruption(pid_t thread, user_regs_struct held) {
  constexpr long kRestartUnlessHandled = -514;  // ERESTARTNOHAND
  if (!is_in_syscall(held) || static_cast<long>(held.rax) != -EINTR || held.orig_rax == SYS_close) {
    return;
  }
  held.rax = kRestartUnlessHandled;
  ptrace(PTRACE_SETREGS, thread, nullptr, &held);
}

}  // namespace

std::optional<ThreadStatus> status_of(pid_t thread, int signal) {
  const std::string text = "\n" + task_file(thread, "status");
  const auto field = [&](const std::string& key) -> std::string {
    const std::size_t line = text.find("\n" + key + ":\t");
    if (line == std::string::npos) return "";
    const std::size_t start = line + key.size() + 3;
    return text.substr(start, text.find('\n', start) - start);
  };
  const std::string state = field("State");
  if (state.empty() || state[0] == 'Z' || state[0] == 'X') return std::nullopt;
  return ThreadStatus{field("Name"), state[0] == 'S' || state[0] == 'D', state[0] == 'R',
                      has_signal(std::strtoull(field("SigBlk").c_str(), nullptr, 16), signal)};
}

std::optional<StackCopy> copy_sleeping_stack(pid_t thread) {
  const std::optional<rt::SleepingCall> call = rt::sleeping_call_of(thread);
  if (!call) return std::nullopt;
  StackCopy copy;
  copy.at_syscall = true;
  copy.registers.set(Registers::kRsp, call->stack_pointer);
  copy.registers.set(Registers::kRip, call->pc);
  add_stack(copy, thread);
  const std::optional<rt::SleepingCall> after = rt::sleeping_call_of(thread);
  const bool stayed = after && after->stack_pointer == call->stack_pointer && after->pc == call->pc;
  return stayed ? std::optional(std::move(copy)) : std::nullopt;
}

bool hold(pid_t thread) {
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return errno == ESRCH;
  ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  return true;
}

std::optional<StackCopy> copy_stack_and_release(pid_t thread, int status, int signal) {
  // A signal of the program's may have reached the thread before our request did.
  const bool held_for_us = status >> 16 == PTRACE_EVENT_STOP;
  std::optional<StackCopy> copy;
  user_regs_struct held{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &held) == 0) {
    std::uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, thread, sizeof mask, &mask);
    if (has_signal(mask, signal)) {
      copy = {in_dwarf_order(held), {}, is_in_syscall(held), false};
      add_stack(*copy, thread);
    }
    if (held_for_us) undo_interruption(thread, held);
  }
  ptrace(PTRACE_DETACH, thread, nullptr, static_cast<long>(held_for_us ? 0 : WSTOPSIG(status)));
  return copy;
}

StackCopy copy_of(const watch::ArrivalSample& sample) {
  ucontext_t context{};
  context.uc_mcontext = sample.context;
  const rt::Interrupted interrupted(&context);
  const auto stack =
      std::span(sample.stack).first(std::min(sample.stack_bytes, sample.stack.size()));
  return {interrupted.registers(),
          {stack.begin(), stack.end()},
          interrupted.at_syscall(),
          interrupted.at_fault()};
}

std::string code_mappings(pid_t thread) {
  std::string kept;
  for (const std::string& line : split(task_file(thread, "maps"), '\n')) {
    if (line.find(" /") != std::string::npos || line.ends_with("[vdso]")) kept += line + "\n";
  }
  return kept;
}

}  // namespace stw::lab
