#include "workloads/harness/crash_report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "runtime/crash.h"
#include "runtime/platform/mappings.h"
#include "workloads/harness/stack_text.h"

namespace stw::harness {
namespace {

using rt::Registers;

// The command quotes only the last 2,000 bytes of a process that it has lost.
constexpr std::size_t kMaxBytes = 1800;

// A call through a bad pointer faults at its target, which has no unwind table.
Registers before_wild_call(Registers registers) {
  const auto code = rt::mapping_of(registers.values[Registers::kRip]);
  const auto stack = rt::mapping_of(registers.values[Registers::kRsp]);
  if ((code && code->executable) || !stack || !stack->readable) return registers;
  std::uintptr_t return_address = 0;
  rt::copy_racily(&return_address, reinterpret_cast<const void*>(registers.values[Registers::kRsp]),
                  sizeof return_address);
  registers.set(Registers::kRip, return_address - 1);
  registers.set(Registers::kRsp, registers.values[Registers::kRsp] + sizeof return_address);
  return registers;
}

std::string describe_address(const rt::Crash& crash) {
  if (!crash.is_fault || (crash.signal != SIGSEGV && crash.signal != SIGBUS)) return {};
  return fmt::format("\nthe address is {:#x}", crash.address);
}

void report(const rt::Crash& crash) {
  const Backtrace trace = backtrace_from(before_wild_call(crash.registers), crash.goroutine);
  std::string text = trace.own ? "at " + describe(*trace.own) : "outside the checked code";
  text += describe_address(crash);
  std::string stack = list_frames(trace.frames);
  if (text.size() + stack.size() > kMaxBytes) {
    stack.resize(stack.rfind('\n', kMaxBytes - std::min(kMaxBytes, text.size())));
    stack += "\n    ...";
  }
  text += stack + '\n';
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace

void report_crashes() { rt::start_crash_reporter(report); }

}  // namespace stw::harness
