#include "runtime/observe/trace.h"

#include <stwlab/runtime/collector_support.h>

#include <utility>

namespace stw::rt {
namespace {

void add(TraceKind kind, const Mutator& mutator, const Task* task, Time begin, Time end) {
  TraceEntry* entry = trace_log.add();
  if (entry == nullptr) return;
  *entry = {begin, end, kind, mutator.id, {}};
  if (task != nullptr) entry->goroutine.copy_from(*task);
}

}  // namespace

decltype(trace_log) trace_log;
decltype(stall_log) stall_log;

Time trace_departure(Mutator& mutator) {
  const Time time = now();
  if (const Time since = std::exchange(mutator.traced_since, {}); since != Time{}) {
    add(TraceKind::kGoroutine, mutator, mutator.task.load(std::memory_order_relaxed), since, time);
  }
  return time;
}

void trace_switch(Mutator& mutator) { mutator.traced_since = trace_departure(mutator); }

void trace_syscall(const Mutator& mutator, const Task& task, Time entered) {
  add(TraceKind::kSyscall, mutator, &task, entered, now());
}

void trace_instant(TraceKind kind, const Mutator& mutator) {
  if (!settings.trace) return;
  const Time time = now();
  add(kind, mutator, mutator.task.load(std::memory_order_relaxed), time, time);
}

void record_stall(StallKind kind, Time begin, Time end) {
  if (StallEntry* entry = stall_log.add()) *entry = {begin, end, kind, current_mutator()->id};
}

}  // namespace stw::rt
