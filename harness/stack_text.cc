#include "harness/stack_text.h"

#include <fmt/format.h>

#include "runtime/platform/mappings.h"
#include "runtime/scheduler/preempt.h"

namespace stw::harness {

Backtrace backtrace_from(const rt::Registers& registers, const rt::Goroutine* g) {
  const std::uintptr_t stack_pointer = registers.values[rt::Registers::kRsp];
  const auto* from = reinterpret_cast<const std::byte*>(stack_pointer);
  std::size_t bytes = 0;
  if (g != nullptr && rt::is_on_stack(*g, from)) {
    bytes = reinterpret_cast<const std::byte*>(g->stack_top) - from;
  } else if (const auto mapping = rt::mapping_of(stack_pointer); mapping && mapping->readable) {
    bytes = mapping->end - stack_pointer;
  }
  return backtrace_of({registers, {from, bytes}});
}

std::string describe(const Frame& frame) {
  if (frame.file.empty()) return fmt::format("{}  {}", frame.function, frame.object);
  return fmt::format("{}  {}:{}", frame.function, frame.file, frame.line);
}

std::string list_frames(std::span<const Frame> frames) {
  std::string text;
  for (const Frame& frame : frames) text += "\n    " + describe(frame);
  return text;
}

}  // namespace stw::harness
