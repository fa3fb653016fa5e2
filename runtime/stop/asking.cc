#include "runtime/stop/asking.h"

#include "runtime/mutator/code_map.h"
#include "runtime/observe/trace.h"
#include "runtime/stop/world.h"

namespace stw::rt {

Duration Policy::first_retry() const { return settings.retry_period; }

int index_of(const Mutator& mutator) { return mutator.id; }

bool slice_is_over(const Mutator& mutator) { return mutator.slice_is_over(); }

bool needed_signal_last_time(const Mutator& mutator) {
  const Task* task = mutator.stopped_by_signal.load(std::memory_order_relaxed);
  return task != nullptr && task == mutator.task.load(std::memory_order_relaxed);
}

void trip_guard(const Mutator& mutator) {
  std::atomic_ref(*mutator.guard.load(std::memory_order_relaxed))
      .store(kStackPreempt, std::memory_order_release);
}

void trip_guards(Mutators which) {
  for (const Mutator* mutator : which) trip_guard(*mutator);
}

StopEntry* stop_served_by(std::uint32_t requests) {
  const std::uint32_t epoch = stop_epoch().load();
  return (requests & kStopRequest) != 0 && is_stopping(epoch) ? &stop_entry(epoch) : nullptr;
}

void signal_mutator(const Mutator& mutator, SignalRequest request) {
  if (!mutator.is(MutatorState::kRunning)) return;
  const Time began = now();
  if (!send_signal(*mutator.thread.load(), request)) return;
  if (StopEntry* entry = stop_served_by(request)) {
    entry->signalling_ns += (now() - began).count();
    ++entry->signals_sent;
  }
  trace_instant(TraceKind::kSignalSent, mutator);
}

void signal_to_stop(const Mutator& mutator) { signal_mutator(mutator, kStopRequest); }

void signal_to_end_slice(const Mutator& mutator) { signal_mutator(mutator, kEndSliceRequest); }

void visit_poll_pages(detail::FunctionRef<void(void* page)> visit) {
  for (const CodeObject& object : checked_objects()) {
    if (object.poll_page != nullptr) visit(object.poll_page);
  }
}

}  // namespace stw::rt
