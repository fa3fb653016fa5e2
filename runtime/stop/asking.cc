#include "runtime/stop/asking.h"

#include <algorithm>

#include "runtime/mutator/code_map.h"
#include "runtime/mutator/patch_sites.h"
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

void patch_sites(Mutators stopping) {
  const auto is_running = [](const Mutator* mutator) {
    return mutator->is(MutatorState::kRunning);
  };
  const std::size_t patched = patch_sites_until(
      [&] { return !stopping.empty() && std::ranges::none_of(stopping, is_running); });
  if (!stopping.empty())
    stop_entry(stop_epoch().load()).patched_sites = static_cast<std::uint32_t>(patched);
}

void visit_poll_pages(detail::FunctionRef<void(void* page)> visit) {
  for (const CodeObject& object : checked_objects()) {
    if (object.poll_page != nullptr) visit(object.poll_page);
  }
}

}  // namespace stw::rt
