#include "runtime/scheduler/idle.h"

#include <algorithm>
#include <mutex>

#include "runtime/base/bells.h"
#include "runtime/base/torture.h"
#include "runtime/scheduler/poller.h"
#include "runtime/scheduler/spawn.h"

namespace stw::rt {

constinit Shared shared{};

Goroutine* take_global(Processor& p, int at_most) {
  const auto size = static_cast<int>(shared.queue.size());
  // The division is slow enough to show in a yield.
  const int share = size <= 1 || settings.procs == 1 ? size : size / settings.procs + 1;
  Goroutine* first = shared.queue.pop();
  for (int left = std::min(share, at_most) - 1; left > 0; --left) {
    [[maybe_unused]] const bool fitted = p.queue.push(*shared.queue.pop());
    STW_CHECK(fitted);
  }
  return first;
}

Processor* take_idle_processor() {
  Processor* p = shared.idle_processors;
  if (p == nullptr) return nullptr;
  shared.idle_processors = p->next_idle;
  shared.idle.fetch_sub(1);
  if (std::exchange(shared.sysmon_parked, false)) sysmon_bell.ring();
  return p;
}

void add_idle_processor(Processor& p) {
  STW_CHECK(p.queue.empty());
  p.next_idle = std::exchange(shared.idle_processors, &p);
  shared.idle.fetch_add(1);
  end_run_if_quiet();
}

void end_run_if_quiet() {
  if (shared.idle.load() + shared.dedicated < settings.procs || !shared.queue.empty() ||
      shared.external_waits.load() != 0) {
    return;
  }
  if (live_goroutines() == 0) {
    report_ending(Outcome::kOk, EndedBy::kFinished);
  } else {
    report_deadlock();
  }
}

void push_global(std::span<Goroutine* const> goroutines) {
  const std::lock_guard guard(shared.lock);
  for (Goroutine* g : goroutines) shared.queue.push(*g);
}

void start_processor(Processor& p, bool spinning) {
  torture();
  std::unique_lock guard(shared.lock);
  if (Machine* m = shared.idle_machines) {
    shared.idle_machines = m->next_idle;
    guard.unlock();
    offer_processor(*m, p, spinning);
    return;
  }
  // pthread_create calls malloc, which a stopped thread may be inside, so no P may wait for it.
  // Every new M starts as a spinner, which spares remembering which ones were asked to.
  if (!spinning) shared.spinning.fetch_add(1);
  p.next_idle = std::exchange(shared.awaiting_threads, &p);
  guard.unlock();
  supervisor_bell.ring();
}

void create_awaited_machines() {
  while (ending() == nullptr) {
    std::unique_lock guard(shared.lock);
    Processor* p = shared.awaiting_threads;
    if (p == nullptr) return;
    shared.awaiting_threads = p->next_idle;
    guard.unlock();
    create_machine(p);
  }
}

bool start_idle_processor(bool spinning) {
  std::unique_lock guard(shared.lock);
  Processor* p = take_idle_processor();
  // Uncounted under the lock, so that an M which makes its P idle later sees no spinner.
  if (p == nullptr && spinning) shared.spinning.fetch_sub(1);
  guard.unlock();
  if (p != nullptr) start_processor(*p, spinning);
  return p != nullptr;
}

void start_spinner() {
  int none = 0;
  if (shared.spinning.compare_exchange_strong(none, 1)) start_idle_processor(true);
}

void hand_off(Processor& p) {
  std::unique_lock guard(shared.lock);
  const bool has_work = !p.queue.empty() || !shared.queue.empty();
  if (!has_work) add_idle_processor(p);
  guard.unlock();
  if (has_work) {
    start_processor(p, false);
  } else if (work_to_steal() || poller_is_needed()) {
    wake_processor();
  }
}

bool work_to_steal() {
  return std::any_of(processors.begin(), processors.end(),
                     [](const Processor& p) { return !p.queue.empty(); });
}

void add_idle_machine(Machine& m) {
  const std::lock_guard guard(shared.lock);
  m.next_idle = std::exchange(shared.idle_machines, &m);
}

int running_processors() {
  return static_cast<int>(std::ranges::count_if(
      processors, [](const Processor& p) { return p.is(MutatorState::kRunning); }));
}

int idle_processors() { return shared.idle.load(std::memory_order_relaxed); }

}  // namespace stw::rt
