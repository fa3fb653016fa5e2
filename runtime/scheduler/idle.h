// The global run queue, and the Ps and Ms that have nothing to do.
//
// Invariant: while a goroutine is runnable and a P is idle, some M is spinning, that is, looking
// for work with a P in hand. Whoever makes a goroutine runnable publishes it and then looks at the
// counts; an M that gives up lowers the count of spinners and then looks at every queue again.
// Each does a sequentially consistent write or takes the lock in between, so one sees the other.
// A spinner that finds work wakes the next one, and so work spreads to all idle Ps.
#pragma once

#include <stwlab/runtime/lock.h>

#include <atomic>

#include "runtime/scheduler/global_queue.h"
#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/machine.h"
#include "runtime/scheduler/processor.h"

namespace stw::rt {

struct Shared {
  alignas(kCacheLineBytes) SpinLock lock;
  GlobalQueue queue;            // under lock
  Processor* idle_processors;   // under lock
  Machine* idle_machines;       // under lock
  Processor* awaiting_threads;  // under lock: Ps for which the supervisor is to start an M
  int dedicated;                // under lock
  bool sysmon_parked;           // under lock

  alignas(kCacheLineBytes) std::atomic<int> idle;  // Ps in idle_processors; written under lock
  std::atomic<int> spinning;

  // Goroutines that something outside the scheduler will wake: a timer, a socket, or the end of a
  // syscall that lost its P. One is taken off only once it is in a queue or on a P.
  alignas(kCacheLineBytes) std::atomic<int> external_waits;
};

STW_INTERNAL extern Shared shared;

// ---- With shared.lock held ----

// Takes one goroutine to run, and moves the P's fair share of the rest to its own queue.
Goroutine* take_global(Processor& p, int at_most);

Processor* take_idle_processor();
void add_idle_processor(Processor& p);

// Ends the run if nothing can ever run again: as finished, or as a deadlock.
void end_run_if_quiet();

// ---- Without it ----

void push_global(std::span<Goroutine* const> goroutines);

// Has an M run the unowned `p`. If it is to spin, the caller has counted it in shared.spinning.
void start_processor(Processor& p, bool spinning);
// Starts an idle P, if there is one.
bool start_idle_processor(bool spinning);
void start_spinner();

// For after a goroutine has been made runnable.
inline void wake_processor() {
  if (shared.idle.load() != 0 && shared.spinning.load() == 0) start_spinner();
}

// Finds a new owner for `p`, whose thread is blocked, or makes it idle if there is no work.
void hand_off(Processor& p);

// Whether any P has a goroutine in its own queue.
bool work_to_steal();

void add_idle_machine(Machine& m);

// For the supervisor: creates the Ms that start_processor() found lacking.
void create_awaited_machines();

int running_processors();

// Whether the busy Ps outnumber the CPUs, so that spinning would keep one of them waiting.
inline bool cpus_are_short() {
  if (settings.program) [[unlikely]]
    return running_processors() > settings.usable_cpus;
  return settings.procs - shared.idle.load(std::memory_order_relaxed) > settings.usable_cpus;
}

}  // namespace stw::rt
