// M: a thread that runs goroutines. Ms never end, so a pointer to one, or to its guard, stays good.
#pragma once

#include <stwlab/detail/thread.h>
#include <stwlab/runtime/futex.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <utility>

#include "runtime/base/random.h"
#include "runtime/base/thread_state.h"
#include "runtime/platform/thread_probe.h"
#include "runtime/roots/thread_locals.h"
#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/processor.h"

namespace stw::rt {

inline constexpr int kMaxMachines = 10'000;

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

struct alignas(2 * kCacheLineBytes) Machine : MutatorThread {
  // The thread's own.
  alignas(kCacheLineBytes) Processor* processor;  // null in a syscall
  Goroutine* goroutine;                           // null on the thread's own stack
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

  // Only for a thread of a program. See program_waits.h and roots/thread_locals.h.
  Processor* waiting_processor;  // the P that it keeps during a wait; null outside one
  bool waits_are_observed;       // by the trace or by torture
  Time waiting_since;            // for the trace
  KeyValues* key_values;

  // How it is given a P; `offered` and `offered_spinning` are published by the bell.
  alignas(kCacheLineBytes) Processor* offered;
  bool offered_spinning;
  Doorbell bell;
  Machine* next_idle;  // under the scheduler's lock

  void* fault_stack;

  // See sleeping_threads.h and deadlock_watch.h.
  std::atomic<long> syscall_seen;               // by sysmon, with the thread asleep in it
  std::atomic<std::uintptr_t> syscall_seen_at;  // its stack pointer
  std::atomic<bool> last_found_waiting;         // on a futex, by the latest signal
  std::atomic<bool> has_wait_site;              // publishes `wait_site`
  Registers wait_site;
  std::atomic<pid_t> thread;  // zero until it has started
};

// Null on other threads. Read it again after anything that can switch goroutines.
inline Machine* current_machine() { return static_cast<Machine*>(current_thread()); }

inline Processor* current_processor() { return static_cast<Processor*>(current_mutator()); }

inline Goroutine* current_goroutine() {
  Machine* m = current_machine();
  return m == nullptr ? nullptr : m->goroutine;
}

// Usable outside a Region too: the P may change at any check, but not whether there is one.
inline bool holds_processor() { return current_mutator() != nullptr; }

// The last M to run `p`.
inline Machine* machine_of(const Processor& p) { return static_cast<Machine*>(p.thread.load()); }

// `goroutine 7 "name"`, or what else is running.
std::array<char, 128> describe_caller();

[[noreturn]] void fail_outside_goroutine(std::string_view action);

// For the entry points of the API, inside their Region.
inline Machine& machine_for(std::string_view action) {
  Machine* m = current_machine();
  if (m == nullptr || m->processor == nullptr) [[unlikely]]
    fail_outside_goroutine(action);
  return *m;
}

// A record for a thread that has yet to attach itself. Null, with the run failed, at the limit.
// Only one thread at a time may call this.
Machine* new_machine();
// Makes the calling thread `m`, and makes it a plain one again. Call them in a Region.
void attach_to_this_thread(Machine& m);
void detach_from_this_thread(Machine& m);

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
inline void set_processor(Machine& m, Processor* p) {
  m.processor = p;
  detail::store_thread_field<offsetof(detail::ThreadState, mutator)>(static_cast<Mutator*>(p));
  detail::store_thread_field<offsetof(detail::ThreadState, storage)>(
      p == nullptr ? kNoStorage.data() : p->storage.data());
}

}  // namespace stw::rt
