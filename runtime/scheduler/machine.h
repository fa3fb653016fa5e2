// M: a thread that runs goroutines. Ms never end, so a pointer to one, or to its guard, stays good.
#pragma once

#include <stwlab/detail/thread.h>
#include <stwlab/runtime/futex.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <utility>

#include "runtime/base/random.h"
#include "runtime/platform/thread_probe.h"
#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/processor.h"

namespace stw::rt {

struct SampleSet;

// What __cxa_get_globals() points to, as the Itanium C++ ABI lays it out.
struct ExceptionState {
  void* caught;
  unsigned uncaught;
};

// A goroutine to run next, and whether it continues the current time slice.
struct Choice {
  Goroutine* goroutine = nullptr;
  bool inherits_slice = false;
};

struct alignas(2 * kCacheLineBytes) Machine {
  // The thread's own.
  Processor* processor;  // null in a syscall
  Goroutine* goroutine;  // null on the thread's own stack
  int* errno_location;
  ExceptionState* exceptions;
  Context context;
  Choice pending;  // chosen on a goroutine's stack, to be started from the thread's own
  Random random;
  bool spinning;
  Time last_steal;
  Duration reluctance;  // to steal again
  // The last time slice whose end was put off, and when that began.
  std::pair<Processor*, std::uint64_t> reprieved_slice;
  Time reprieved_since;

  // Set once, before the thread takes a P.
  alignas(kCacheLineBytes) std::uintptr_t* guard;
  const std::uint32_t* region_depth;
  ThreadProbe probe;
  SampleSet* samples;

  // How it is given a P; `offered` and `offered_spinning` are published by the bell.
  Processor* offered;
  bool offered_spinning;
  Doorbell bell;
  std::atomic<int> cpu;  // that it is bound to, plus one
  Machine* next_idle;    // under the scheduler's lock

  // See signals.h.
  alignas(kCacheLineBytes) std::atomic<std::uint32_t> signal_requests;
  std::atomic<std::uint32_t> signal_senders;
  std::atomic<bool> in_syscall;

  // See sleeping_threads.h and deadlock_watch.h.
  std::atomic<long> syscall_seen;               // by sysmon, with the thread asleep in it
  std::atomic<std::uintptr_t> syscall_seen_at;  // its stack pointer
  std::uint32_t calls_seen;  // sysmon's: the count of interruptible calls just before that
  std::atomic<bool> last_found_waiting;  // on a futex, by the latest signal
  std::atomic<bool> has_wait_site;       // publishes `wait_site`
  Registers wait_site;
  std::atomic<pid_t> thread;  // zero until it has started
};

// Null on other threads. Read it again after anything that can switch goroutines.
inline Machine* current_machine() {
  return detail::load_thread_field<Machine*, offsetof(detail::ThreadState, machine)>();
}

inline Processor* current_processor() {
  Machine* m = current_machine();
  return m == nullptr ? nullptr : m->processor;
}

inline Goroutine* current_goroutine() {
  Machine* m = current_machine();
  return m == nullptr ? nullptr : m->goroutine;
}

// Usable outside a Region too.
inline bool holds_processor() {
  const Region region;
  return current_processor() != nullptr;
}

[[noreturn]] void fail_outside_goroutine(std::string_view action);

// For the entry points of the API, inside their Region.
inline Machine& machine_for(std::string_view action) {
  Machine* m = current_machine();
  if (m == nullptr || m->processor == nullptr) [[unlikely]]
    fail_outside_goroutine(action);
  return *m;
}

// Starts a thread that spins on `p`, or that starts idle if `p` is null. Calls malloc.
void create_machine(Processor* p);
int machine_count();
std::span<Machine* const> all_machines();
// Null if that thread is no M.
Machine* machine_of_thread(pid_t thread);

// Wakes `m`, which is waiting in await_processor(), to run `p`.
void offer_processor(Machine& m, Processor& p, bool spinning);
void await_processor(Machine& m);

// Takes the unowned `p`. Stands still first if the world is stopped.
void acquire_processor(Machine& m, Processor& p);
Processor& release_processor(Machine& m);

// Makes the calling thread a plain one. For the child of a fork.
void leave_runtime();

// Points the thread at `p`, or at none, without touching its status.
void set_processor(Machine& m, Processor* p);

}  // namespace stw::rt
