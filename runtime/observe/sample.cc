#include "runtime/observe/sample.h"

#include <algorithm>

namespace stw::rt {

[[gnu::no_sanitize("address", "thread")]] void copy_racily(void* to, const void* from,
                                                           std::size_t bytes) {
  // Volatile, or the compiler would turn the loop into a memcpy, which sanitizers intercept.
  const auto* source = static_cast<const volatile std::uintptr_t*>(from);
  auto* target = static_cast<std::uintptr_t*>(to);
  for (std::size_t word = 0; word < bytes / sizeof *target; ++word) target[word] = source[word];
}

StackSnapshot copy_stack(const Registers& at, const MutatorThread& thread, const Task* task,
                         std::span<std::byte> room) {
  if (task == nullptr || !at.has(Registers::kRsp)) return {at, {}};
  char* top;
  copy_racily(static_cast<void*>(&top), &task->stack_top, sizeof top);
  const auto* from = reinterpret_cast<const char*>(at.values[Registers::kRsp]);
  if (top == nullptr || from >= top || from < top - thread.stack_bytes) {
    return {at, {}};
  }
  const std::size_t bytes = std::min<std::size_t>(top - from, room.size());
  copy_racily(room.data(), from, bytes);
  return {at, room.first(bytes)};
}

Cause if_asked(const MutatorThread& thread, Cause cause) {
  const bool tripped = __atomic_load_n(thread.guard, __ATOMIC_RELAXED) == kStackPreempt;
  return settings.policy->traits().stopper_asks || tripped ? cause : Cause::kNotAsked;
}

void take_sample(MutatorThread& thread, const Task* task, const Interrupted& interrupted,
                 CodeKind place) {
  SampleSet& sample = *thread.samples;
  if (sample.taken.load()) return;
  switch (place) {
    case CodeKind::kChecked:
      sample.cause = if_asked(thread, Cause::kNoSafepoint);
      sample.code = Code::kChecked;
      break;
    case CodeKind::kForeign:
      sample.cause = if_asked(thread, Cause::kForeignCode);
      sample.code = interrupted.at_syscall() ? Code::kKernel : Code::kLibrary;
      break;
    case CodeKind::kRuntime:
      sample.cause = in_runtime() ? Cause::kRuntime : if_asked(thread, Cause::kRuntime);
      sample.code = Code::kRuntime;
      break;
  }
  sample.at_fault = interrupted.at_fault();
  sample.snapshot = copy_stack(interrupted.registers(), thread, task, sample.room);
  sample.taken_at = now();
  sample.taken.store(true, std::memory_order_release);
}

}  // namespace stw::rt
