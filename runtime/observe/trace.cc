#include "runtime/observe/trace.h"

#include "runtime/scheduler/machine.h"

namespace stw::rt {
namespace {

void add(TraceKind kind, const Processor& p, const Goroutine* g, Time begin, Time end) {
  TraceEntry* entry = trace_log.add();
  if (entry == nullptr) return;
  *entry = {begin, end, kind, p.id, {}};
  if (g != nullptr) entry->goroutine.copy_from(*g);
}

}  // namespace

decltype(trace_log) trace_log;
decltype(stall_log) stall_log;

Time trace_departure(Processor& p) {
  const Time time = now();
  if (const Time since = std::exchange(p.traced_since, {}); since != Time{}) {
    add(TraceKind::kGoroutine, p, p.goroutine.load(std::memory_order_relaxed), since, time);
  }
  return time;
}

void trace_switch(Processor& p) { p.traced_since = trace_departure(p); }

void trace_syscall(const Processor& p, const Goroutine& g, Time entered) {
  add(TraceKind::kSyscall, p, &g, entered, now());
}

void trace_instant(TraceKind kind, const Processor& p) {
  if (!settings.trace) return;
  const Time time = now();
  add(kind, p, p.goroutine.load(std::memory_order_relaxed), time, time);
}

void record_stall(StallKind kind, Time begin, Time end) {
  if (StallEntry* entry = stall_log.add()) *entry = {begin, end, kind, current_processor()->id};
}

}  // namespace stw::rt
