#include "harness/crash_report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include <stwlab/collector/verifier.h>
#include "gc/heap.h"
#include "harness/stack_text.h"
#include "runtime/platform/mappings.h"
#include "runtime/supervisor/crash.h"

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

// Only the upper half is compared, since the program may have added a field's offset to the word.
bool is_poison(std::uintptr_t word) {
  constexpr std::uintptr_t kPoisonWord = ~std::uintptr_t{0} / 0xff * gc::kPoison;
  return word >> 32 == kPoisonWord >> 32;
}

bool is_freed(std::uintptr_t word) { return gc::is_freed(reinterpret_cast<const void*>(word)); }

// Without the checking mode, a freed object holds zeroes or whatever came next. The pointer to it
// that is still in a register is then the only trace, and it may be an innocent leftover.
std::string describe_freed_object(const rt::Crash& crash) {
  constexpr const char* kRemedy = "; docs/heap.md says where a heap pointer may be kept";
  const auto& words = crash.registers.values;
  if (crash.address ? is_freed(*crash.address) : std::ranges::any_of(words, is_poison)) {
    return fmt::format("\nthe address came from a freed object{}", kRemedy);
  }
  const auto* dangling = std::ranges::find_if(words, is_freed);
  if (dangling == words.end()) return {};
  return fmt::format(
      "\nit may have come from a freed object, since a register points to one at {:#x}{}",
      *dangling, kRemedy);
}

std::string describe_address(const rt::Crash& crash) {
  if (!crash.is_bad_access) return {};
  const std::string address = crash.address ? fmt::format("{:#x}", *crash.address) : "wild";
  return "\nthe address is " + address + describe_freed_object(crash);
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
