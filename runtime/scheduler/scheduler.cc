#include "runtime/scheduler/scheduler.h"

#include <mutex>

#include "runtime/base/torture.h"
#include "runtime/observe/trace.h"
#include "runtime/scheduler/find_work.h"
#include "runtime/scheduler/goroutine_roots.h"
#include "runtime/scheduler/spawn.h"
#include "runtime/scheduler/stack.h"
#include "runtime/scheduler/timers.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

// The thread's state that ordinary C++ takes to be the goroutine's own.
class CarriedState {
 public:
  explicit CarriedState(const Machine& m) : exceptions_(*m.exceptions), errno_(*m.errno_location) {}
  ~CarriedState() {
    const Machine& m = *current_machine();
    *m.exceptions = exceptions_;
    *m.errno_location = errno_;
  }
  CarriedState(const CarriedState&) = delete;
  CarriedState& operator=(const CarriedState&) = delete;

 private:
  ExceptionState exceptions_;
  int errno_;
};

[[gnu::noinline]] void push_one_global(Goroutine& g) { push_global(std::array{&g}); }

[[gnu::noinline]] void spill_to_global(Processor& p, Goroutine& g) {
  RunQueue::Half half;
  push_global({half.data(), p.queue.take_half(half)});
  push_one_global(g);
}

// A goroutine that keeps its thread is resumed by giving that thread our P.
void pass_processor(Machine& m, Choice choice) {
  if (!choice.inherits_slice) bump(m.processor->slice);
  offer_processor(*choice.goroutine->bound_machine, release_processor(m), false);
  add_idle_machine(m);
  await_processor(m);
}

void switch_to(Machine& m, Choice choice) {
  Goroutine& g = *m.goroutine;
  check_stack(g);
  if (choice.goroutine == &g) return begin_running(m, choice);
  g.context.switch_to(prepare_switch(m, choice));
}

[[gnu::noinline]] void torture_slice(Machine& m) {
  delay_at_random();
  if (settings.policy->traits().time_slices && m.random.below(2) == 0) {
    m.processor->expired_slice.store(m.processor->slice.load());
    arm_guard(*m.processor, *m.goroutine);
  }
}

}  // namespace

void push_local(Processor& p, Goroutine& g) {
  if (!p.queue.push(g)) [[unlikely]]
    spill_to_global(p, g);
}

void run_next(Processor& p, Goroutine& g) {
  if (p.dedicated.load(std::memory_order_relaxed)) [[unlikely]] {
    push_one_global(g);
  } else if (!settings.policy->traits().time_slices) [[unlikely]] {
    // Only the end of their shared slice stops two goroutines from passing the slot back and forth.
    push_local(p, g);
    p.queue.publish();
  } else if (Goroutine* displaced = p.queue.swap_next(g)) {
    push_local(p, *displaced);
  }
  wake_processor();
}

void arm_guard(const Processor& p, const Goroutine& g) {
  store_guard(p.slice_is_over() ? kStackPreempt : g.guard);
}

void begin_running(Machine& m, Choice choice) {
  Processor& p = *m.processor;
  Goroutine& g = *choice.goroutine;
  if (settings.trace) [[unlikely]]
    trace_switch(p);
  g.change_state(GoroutineState::kRunnable, GoroutineState::kRunning);
  m.goroutine = &g;
  p.task.store(&g, std::memory_order_relaxed);
  p.activity.store(g.system ? Activity::kRuntime : Activity::kRunning, std::memory_order_relaxed);
  bump(p.switches);
  if (!choice.inherits_slice) bump(p.slice);
  arm_guard(p, g);
  if (settings.torture) [[unlikely]]
    torture_slice(m);
}

Context& prepare_switch(Machine& m, Choice choice) {
  if (choice.goroutine == nullptr || !can_switch_to(*choice.goroutine)) {
    end_span(*m.processor);
    m.processor->activity.store(Activity::kRuntime, std::memory_order_relaxed);
    m.goroutine = nullptr;
    m.pending = choice;
    return m.context;
  }
  Goroutine& g = *choice.goroutine;
  hand_over_roots(g);
  if (g.stack_top == nullptr) {
    attach_stack(g, take_stack(*m.processor));
    g.context.prepare(stack_base(g.stack_top), g.stack_top, run_goroutines);
  }
  begin_running(m, choice);
  return g.context;
}

[[gnu::flatten]] void switch_away(Machine& m) {
  const CarriedState carried(m);
  Goroutine& g = *m.goroutine;
  if (m.processor == nullptr) [[unlikely]] {
    m.goroutine = nullptr;
    return g.context.switch_to(m.context);
  }
  switch_to(m, choose_nearby(*m.processor));
}

[[gnu::noinline]] void lend_processor(Machine& m, detail::FunctionRef<void()> publish) {
  const CarriedState carried(m);
  Goroutine& g = *m.goroutine;
  void* const outer = g.held_stack_pointer;  // set if it is coming out of a syscall
  if (outer == nullptr) g.held_stack_pointer = spill_registers();
  g.bound_machine = &m;
  if (m.processor != nullptr) end_span(*m.processor);
  publish();
  if (m.processor != nullptr) hand_off(release_processor(m));
  await_processor(m);
  hand_over_roots(g);
  g.bound_machine = nullptr;
  g.held_stack_pointer = outer;
  begin_running(m, {&g, true});
}

[[gnu::flatten]] void requeue(Machine& m, bool keep_thread) {
  Processor& p = *m.processor;
  Goroutine& g = *m.goroutine;
  wake_due_sleepers(p);
  g.change_state(GoroutineState::kRunning, GoroutineState::kRunnable);
  if (g.adopted || !work_is_queued(p)) return begin_running(m, {&g, false});

  // No fence is needed before wake_processor(): an idle P was added under the same lock, and a
  // spinner takes that lock before it gives up.
  if (keep_thread) [[unlikely]] {
    return lend_processor(m, [&] {
      push_one_global(g);
      wake_processor();
    });
  }
  const CarriedState carried(m);
  shared.lock.lock();
  shared.queue.push(g);
  const Choice choice = choose_queued(p, [&](int at_most) { return take_global(p, at_most); });
  shared.lock.unlock();
  wake_processor();
  switch_to(m, choice);
}

void schedule_forever(Machine& m) {
  for (;;) {
    if (m.processor == nullptr) {  // its goroutine came out of a syscall and found none free
      add_idle_machine(m);
      await_processor(m);
    }
    Choice choice = std::exchange(m.pending, {});
    if (choice.goroutine == nullptr) choice = find_work(m);
    if (choice.goroutine->bound_machine != nullptr) {
      pass_processor(m, choice);
      continue;
    }
    for (Backoff backoff; !can_switch_to(*choice.goroutine);) backoff.wait();
    m.context.switch_to(prepare_switch(m, choice));
  }
}

void dedicate_processor() {
  const Region region;
  Machine& m = machine_for("requesting forced stops");
  Processor& p = *m.processor;
  p.dedicated.store(true);
  bump(p.slice);  // sysmon may be ending the present slice just now
  end_span(p);
  p.activity.store(Activity::kRuntime);
  m.goroutine->system = true;
  m.goroutine->tied = false;  // it runs none of the program's code from here on
  bump(p.finished, std::memory_order_release);

  while (Goroutine* g = choose_local(p).goroutine) push_one_global(*g);
  {
    const std::lock_guard guard(shared.lock);
    ++shared.dedicated;
    end_run_if_quiet();
  }
  wake_processor();
}

bool work_is_waiting() {
  const Region region;
  return work_is_queued(*current_processor()) || sleeper_is_due();
}

}  // namespace stw::rt

void stw::yield() {
  {
    const rt::Region region;
    rt::Machine& m = rt::machine_for("stw::yield");
    rt::requeue(m, m.goroutine->keeps_thread());
  }
  rt::safepoint();
}
