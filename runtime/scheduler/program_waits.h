// The waits of a program's threads. A wait is a syscall to a stop, as stw::blocking is, but its
// beginning and its end need not nest, and nobody takes the thread's P meanwhile.
//
// A program may wait a million times a second. Most of what that costs is calls and saved
// registers, and not the two fences, so the usual path is inline and the rest is kept out of it.
#pragma once

#include "runtime/mutator/signals.h"
#include "runtime/scheduler/machine.h"
#include "runtime/stop/world.h"

namespace stw::rt {

// The rare parts of the two functions below.
[[gnu::cold]] void observe_start_of_wait(Machine& m, Processor& p);
[[gnu::cold]] void observe_end_of_wait(Machine& m, Processor& p);
[[gnu::cold]] void resume_after_wait(Machine& m, Processor& p);

// The caller's roots lie above `roots`. Returns false, having done nothing, unless the caller is an
// adopted thread that is running.
[[gnu::always_inline]] inline bool begin_waiting(void* roots) {
  Processor* const p = current_processor();
  if (p == nullptr || in_runtime()) [[unlikely]]
    return false;
  Machine& m = *current_machine();
  Goroutine& g = *m.goroutine;
  if (!g.adopted) [[unlikely]]
    return false;

  set_region_depth(1);
  g.held_stack_pointer = roots;
  g.state.store(GoroutineState::kSyscall, std::memory_order_relaxed);
  m.waiting_processor = p;
  set_processor(m, nullptr);
  m.in_syscall.store(true, std::memory_order_relaxed);
  if (m.waits_are_observed) observe_start_of_wait(m, *p);
  leave_running(*p, MutatorState::kSyscall);
  keep_signals_from_syscall(m);
  set_region_depth(0);
  return true;
}

// Does nothing unless the caller is waiting. The child of a fork is not. It leaves errno alone.
[[gnu::always_inline]] inline void end_waiting() {
  Machine* const m = current_machine();
  if (m == nullptr || m->waiting_processor == nullptr) [[unlikely]]
    return;
  set_region_depth(1);
  Processor& p = *std::exchange(m->waiting_processor, nullptr);
  m->in_syscall.store(false, std::memory_order_relaxed);
  if (m->waits_are_observed) observe_end_of_wait(*m, p);
  p.status.store(MutatorState::kRunning);
  set_processor(*m, &p);
  if (is_stopping(stop_epoch().load()) || m->waits_are_observed) resume_after_wait(*m, p);

  // There are no roots to hand over: no collector that takes snapshots serves a program.
  Goroutine& g = *m->goroutine;
  g.state.store(GoroutineState::kRunning, std::memory_order_relaxed);
  g.held_stack_pointer = nullptr;
  if (p.slice_is_over()) [[unlikely]]
    store_guard(kStackPreempt);
  set_region_depth(0);
}

// For a thread that is about to jump to the frame at `stack_pointer`, past the destructors of those
// in between. Ends the wait that it thereby leaves, if any.
void prepare_to_jump(const void* stack_pointer);

}  // namespace stw::rt
