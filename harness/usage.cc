#include "harness/usage.h"

#include <stwlab/runtime/cpu_meter.h>

#include <algorithm>

#include "gc/heap.h"
#include "harness/growing_list.h"
#include "runtime/platform/sleeping_call.h"
#include "runtime/scheduler/machine.h"

namespace stw::harness {
namespace {

struct Counter {
  const std::uint64_t* count;
  Counter* next = nullptr;
};

detail::GrowingList<Counter> counters;

}  // namespace

void add_progress_counter(const void* counter) {
  counters.push(new Counter{static_cast<const std::uint64_t*>(counter)});
}

bool counts_progress() { return counters.newest() != nullptr; }

Usage usage_so_far() {
  Usage usage;
  for (const Counter* counter = counters.newest(); counter != nullptr; counter = counter->next) {
    usage.progress += __atomic_load_n(counter->count, __ATOMIC_RELAXED);
  }
  // The process's clock lags by up to a tick for each thread that is on a CPU, unless that thread's
  // own clock has just been read.
  for (const rt::Machine* m : rt::all_machines()) {
    if (const pid_t thread = m->thread.load(); thread != 0) rt::cpu_time_of(thread);
  }
  usage.collector_cpu = rt::cpu_charged_to(rt::CpuAccount::kCollector) + gc::cpu_time_of_threads();
  usage.spin_cpu = rt::cpu_charged_to(rt::CpuAccount::kSpinning);
  timespec process{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &process);
  usage.process_cpu = rt::to_duration(process);
  return usage;
}

void report_usage(const Usage& first, const Usage& last, Result& result) {
  // A stretch that was under way at the first moment is charged whole, so a part can read too high.
  const auto part = [&](rt::Duration Usage::* account, std::int64_t whole) {
    return std::clamp<std::int64_t>((last.*account - first.*account).count(), 0, whole);
  };
  const std::int64_t process = part(&Usage::process_cpu, INT64_MAX);
  const std::int64_t collector = part(&Usage::collector_cpu, process);
  const std::int64_t spin = part(&Usage::spin_cpu, process - collector);
  result.cpu_ns = process - spin;
  result.collector_cpu_ns = collector;
  result.spin_cpu_ns = spin;
  if (counts_progress()) result.progress = last.progress - first.progress;
}

}  // namespace stw::harness
