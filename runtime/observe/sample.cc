#include "runtime/observe/sample.h"

#include <algorithm>

#include "runtime/scheduler/preempt.h"
#include "runtime/scheduler/stack.h"
#include "runtime/stop/policy.h"

namespace stw::rt {

[[gnu::no_sanitize("address", "thread")]] void copy_racily(void* to, const void* from,
                                                           std::size_t bytes) {
  // Volatile, or the compiler would turn the loop into a memcpy, which sanitizers intercept.
  const auto* source = static_cast<const volatile std::uintptr_t*>(from);
  auto* target = static_cast<std::uintptr_t*>(to);
  for (std::size_t word = 0; word < bytes / sizeof *target; ++word) target[word] = source[word];
}

StackSnapshot copy_stack(const Registers& at, const Goroutine* g, std::span<std::byte> room) {
  if (g == nullptr || !at.has(Registers::kRsp)) return {at, {}};
  char* top;
  copy_racily(static_cast<void*>(&top), &g->stack_top, sizeof top);
  const auto* from = reinterpret_cast<const char*>(at.values[Registers::kRsp]);
  if (top == nullptr || from >= top || from < stack_base(top) + kPageBytes) return {at, {}};
  const std::size_t bytes = std::min<std::size_t>(top - from, room.size());
  copy_racily(room.data(), from, bytes);
  return {at, room.first(bytes)};
}

Cause if_asked(const Machine& m, Cause cause) {
  const bool marked = __atomic_load_n(m.guard, __ATOMIC_RELAXED) == kStackPreempt;
  return settings.policy->traits().stopper_asks || marked ? cause : Cause::kNotAsked;
}

void take_sample(Machine& m, const Interrupted& interrupted, CodeKind place) {
  SampleSet& sample = *m.samples;
  if (sample.taken.load()) return;
  switch (place) {
    case CodeKind::kInstrumented:
      sample.cause = if_asked(m, Cause::kNoSafepoint);
      sample.code = Code::kChecked;
      break;
    case CodeKind::kForeign:
      sample.cause = if_asked(m, Cause::kForeignCode);
      sample.code = interrupted.at_syscall() ? Code::kKernel : Code::kLibrary;
      break;
    case CodeKind::kRuntime:
      sample.cause = in_runtime() ? Cause::kRuntime : if_asked(m, Cause::kRuntime);
      sample.code = Code::kRuntime;
      break;
  }
  sample.at_fault = interrupted.at_fault();
  sample.snapshot = copy_stack(interrupted.registers(), m.goroutine, sample.room);
  sample.taken_at = now();
  sample.taken.store(true, std::memory_order_release);
}

}  // namespace stw::rt
