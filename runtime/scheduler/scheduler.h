// Switching goroutines. Everything here is called inside a Region.
#pragma once

#include <stwlab/detail/function_ref.h>

#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/idle.h"
#include "runtime/scheduler/machine.h"

namespace stw::rt {

// Adds `g` to the back of the P's queue; half of a full queue goes to the global one.
void push_local(Processor& p, Goroutine& g);

// Makes `g` the next to run on this P, as Go does with a goroutine that is new or has been woken.
// Without time slices it goes to the back instead, as in Go 1.1.
void run_next(Processor& p, Goroutine& g);

// Wakes a parked goroutine that the caller has taken off its wait list.
inline void ready(Processor& p, Goroutine& g) {
  g.change_state(GoroutineState::kWaiting, GoroutineState::kRunnable);
  run_next(p, g);
}

// Runs other goroutines until this one is resumed, perhaps on another thread.
void switch_away(Machine& m);

// The same, but it keeps its thread, which sleeps, and passes only its P on. That is safe at any
// instruction. `publish` makes the goroutine available to whoever will resume it.
void lend_processor(Machine& m, detail::FunctionRef<void()> publish);

// Parks the goroutine. It is already on a wait list, and `unlock` lets others find it there.
template <class Unlock>
void park(Machine& m, Unlock unlock) {
  m.goroutine->change_state(GoroutineState::kRunning, GoroutineState::kWaiting);
  if (m.goroutine->keeps_thread()) [[unlikely]]
    return lend_processor(m, unlock);
  unlock();
  switch_away(m);
}

// Sends the goroutine to the back of the global queue. It comes back with a new time slice.
void requeue(Machine& m, bool keep_thread);

// Records that `m` now runs the goroutine, and sets the guard for it.
void begin_running(Machine& m, Choice choice);
// Sets the thread's guard for its goroutine, tripped again if the slice is over.
void arm_guard(const Processor& p, const Goroutine& g);

// Whether a switch can go straight to `g`, without the thread's own stack in between.
inline bool can_switch_to(const Goroutine& g) {
  return g.bound_machine == nullptr &&
         (g.stack_top == nullptr || g.context.saved_stack_pointer() != nullptr);
}

// Gets the context to switch to: the choice's if it can be run now, else the thread's own.
Context& prepare_switch(Machine& m, Choice choice);

// Makes the calling goroutine the requester of forced stops. It keeps its P from now on: it has no
// time slice, holds no queued work, and no longer counts as part of the workload.
void dedicate_processor();

// The life of an M, on its own stack.
[[noreturn]] void schedule_forever(Machine& m);

}  // namespace stw::rt
