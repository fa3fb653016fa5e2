#include "gc/heap.h"

#include <stwlab/collector.h>
#include <stwlab/gc.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "gc/fault.h"
#include "gc/gc_api/imports.h"
#include "gc/registry.h"

namespace stw::gc {
namespace {

std::atomic<Collector*> chosen_collector{nullptr};

}  // namespace

#if STWLAB_CHECKED
Fault injected_fault = Fault::kNone;
#endif

Collector* the_collector() { return chosen_collector.load(std::memory_order_acquire); }

void start_heap(std::string_view collector, const HeapSettings& settings) {
  refuse_calls_to_libgc();
  const std::vector<Registration>& all = registered_collectors();
  const auto chosen = std::ranges::find(all, collector, &Registration::name);
  if (chosen == all.end())
    throw std::invalid_argument("unknown collector " + std::string(collector));
  // Release: pairs with the_collector(), which any thread may call through statistics().
  chosen_collector.store(chosen->make(settings), std::memory_order_release);
}

void run_thread(detail::FunctionRef<void()> life) { the_collector()->run_thread(life); }

rt::Duration cpu_time_of_threads() { return the_collector()->cpu_time_of_threads(); }

rt::StopOutcome begin_forced_collection() { return the_collector()->begin_forced(); }

bool continue_forced_collection() { return the_collector()->continue_forced(); }

bool is_freed(const void* address) {
  const Collector* collector = the_collector();
  return collector != nullptr && collector->is_freed(address);
}

void add_heap_metrics(std::map<std::string, double>& metrics) {
  // The run may have ended in the middle of marking, and a Ptr outlives it.
  __atomic_store_n(&detail::stw_marking, false, __ATOMIC_RELAXED);
  const Pacer& pacer = the_collector()->pacer();
  metrics["collections"] = pacer.cycles();
  metrics["allocated_bytes"] = static_cast<double>(pacer.allocated_bytes());
  metrics["heap_footprint_bytes"] = static_cast<double>(the_collector()->footprint_bytes());
}

bool collect() {
  rt::require_goroutine("collect");
  for (;;) {
    rt::await_restart();
    rt::wipe_dead_frames();
    const rt::StopOutcome outcome = the_collector()->collect(StopReason::kForced);
    if (outcome != rt::StopOutcome::kGaveWay) return outcome == rt::StopOutcome::kDone;
  }
}

Statistics statistics() {
  Collector* collector = the_collector();
  if (collector == nullptr) return {};
  const Pacer& pacer = collector->pacer();
  return {.collections = pacer.cycles(),
          .allocated_bytes = pacer.allocated_bytes(),
          .live_bytes = collector->exact_live_bytes(),
          .heap_bytes = pacer.heap_bytes(),
          .goal_bytes = pacer.goal_bytes(),
          .footprint_bytes = collector->footprint_bytes(),
          .limit_bytes = pacer.limit_bytes()};
}

}  // namespace stw::gc
