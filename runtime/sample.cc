#include "runtime/sample.h"

#include <algorithm>

#include "runtime/policy.h"
#include "runtime/preempt.h"
#include "runtime/stack.h"

namespace stw::rt {
namespace {

Cause cause_at(CodeKind place) {
  if (place == CodeKind::kRuntime && in_runtime()) return Cause::kRuntime;
  if (!settings.policy->traits().stopper_asks && load_guard() != kStackPreempt)
    return Cause::kNotAsked;
  if (place == CodeKind::kRuntime) return Cause::kRuntime;
  return place == CodeKind::kInstrumented ? Cause::kNoSafepoint : Cause::kForeignCode;
}

}  // namespace

void take_sample(Machine& m, const Interrupted& interrupted, CodeKind place) {
  const int index = m.samples->taken.load();
  if (index == SampleSet::kCapacity) return;
  Sample& sample = m.samples->running[index];
  sample.cause = cause_at(place);
  sample.at_syscall = place == CodeKind::kForeign && interrupted.at_syscall();
  sample.capture(interrupted.registers(), m.goroutine);
  sample.taken_at = now();
  m.samples->taken.store(index + 1, std::memory_order_release);
}

[[gnu::no_sanitize("address", "thread")]] void copy_racily(void* to, const void* from,
                                                           std::size_t bytes) {
  // Volatile, or the compiler would turn the loop into a memcpy, which sanitizers intercept.
  const auto* source = static_cast<const volatile std::uintptr_t*>(from);
  auto* target = static_cast<std::uintptr_t*>(to);
  for (std::size_t word = 0; word < bytes / sizeof *target; ++word) target[word] = source[word];
}

void Sample::capture(const Registers& at, const Goroutine* g) {
  registers = at;
  stack_bytes = 0;
  if (g == nullptr || !at.has(Registers::kRsp)) return;
  char* top;
  copy_racily(static_cast<void*>(&top), &g->stack_top, sizeof top);
  const auto* from = reinterpret_cast<const char*>(at.values[Registers::kRsp]);
  if (top == nullptr || from >= top || from < stack_base(top) + kPageBytes) return;
  stack_bytes = std::min<std::size_t>(top - from, stack.size());
  copy_racily(stack.data(), from, stack_bytes);
}

}  // namespace stw::rt
