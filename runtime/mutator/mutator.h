// All that stopping the world knows of the program: mutators, their threads, and what they run.
// The scheduler's P, M and G each begin with one of these three records.
#pragma once

#include <stwlab/policy.h>
#include <stwlab/records.h>
#include <stwlab/runtime/memory.h>
#include <stwlab/runtime/region.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "runtime/base/growing_span.h"
#include "runtime/base/settings.h"
#include "runtime/platform/registers.h"
#include "runtime/platform/thread_probe.h"

namespace stw::rt {

struct SampleSet;

using TaskName = std::array<char, 64>;  // ends at the first NUL

// What a mutator runs, and a late stop is blamed on.
struct Task {
  TaskName name;
  std::uint64_t id;
  char* stack_top;  // null until it first runs
};

// A thread that can hold a mutator. The record is never freed, so a pointer to it stays good.
struct MutatorThread {
  // These are set once, before the thread first holds a mutator.
  std::uintptr_t* guard;
  const std::uint32_t* region_depth;
  ThreadProbe probe;
  SampleSet* samples;
  std::size_t stack_bytes;  // how far below their tops the stacks of its tasks can be read

  std::atomic<int> bound_cpu;  // one more than the CPU that it is pinned to, or zero

  // signals.h has the protocol of the rest.
  alignas(kCacheLineBytes) std::atomic<std::uint32_t> signal_requests;
  std::atomic<std::uint32_t> signal_senders;
  std::atomic<bool> in_syscall;

  // Odd during a call of libc that a signal would cut short. The store that makes it odd publishes
  // `call_site`, where that call was made.
  alignas(kCacheLineBytes) std::atomic<std::uint32_t> calls;
  std::uint32_t calls_seen;  // what `calls` was just before sysmon found the thread asleep
  Registers call_site;
};

// stop/world.h has the protocol that these follow.
enum class MutatorState : std::uint8_t {
  kIdle,     // no thread is running it; one may be on its way
  kRunning,  // the only state in which its thread may touch the heap or a goroutine's roots
  kSyscall,  // its thread is in stw::blocking; sysmon may take it
  kStopped,  // its thread is standing still for a stop
};

// In kSyscall the status also numbers the syscall, so that a swap cannot mistake a later one.
class MutatorStatus {
 public:
  MutatorStatus() = default;
  constexpr MutatorStatus(MutatorState state, std::uint64_t syscall = 0)
      : bits_(syscall << 8 | static_cast<std::uint64_t>(state)) {}

  MutatorState state() const { return static_cast<MutatorState>(bits_ & 0xff); }
  bool operator==(const MutatorStatus&) const = default;

 private:
  std::uint64_t bits_ = 0;
};

// The right to touch the heap, and so the thing that a stop waits for.
struct Mutator {
  bool is(MutatorState state) const { return status.load().state() == state; }

  bool slice_is_over() const {
    return expired_slice.load(std::memory_order_relaxed) == slice.load(std::memory_order_relaxed);
  }

  // One cache line holds the status, on which the stopper spins, and all else that it reads.
  alignas(kCacheLineBytes) std::atomic<MutatorStatus> status;
  std::atomic<MutatorThread*> thread;          // the last to hold it
  std::atomic<std::uintptr_t*> guard;          // that thread's
  std::atomic<const Task*> task;               // the last that it ran
  std::atomic<const Task*> stopped_by_signal;  // the task that its last stop had to signal, or null
  std::atomic<Activity> activity;              // while kRunning: kRunning or kRuntime
  std::atomic<bool> dedicated;                 // to the requester of forced stops
  int id;
  std::atomic<std::uint64_t> slice;  // numbers the time slices; its thread writes it
  // The slice that sysmon last found to be over. Unlike a tripped guard, no switch can undo it.
  std::atomic<std::uint64_t> expired_slice;

  Time traced_since;  // when the task's open span in the trace began; its thread's own
};

// Indexed by id. It never grows during a stop.
STW_INTERNAL extern GrowingSpan<Mutator*> mutators;

// The one that the calling thread holds, or null. Outside a Region it may change at any check.
inline Mutator* current_mutator() {
  return detail::load_thread_field<Mutator*, offsetof(detail::ThreadState, mutator)>();
}

// Null on a plain thread.
inline MutatorThread* current_thread() {
  return detail::load_thread_field<MutatorThread*, offsetof(detail::ThreadState, thread)>();
}

// Whether the calling thread is in a Region, or in an inline allocation or barrier.
inline bool in_runtime() {
  return region_depth() != 0 ||
         detail::load_thread_field<std::uint8_t, offsetof(detail::ThreadState, unstoppable)>() != 0;
}

// Adds one to a counter that has a single writer.
template <class T>
void bump(std::atomic<T>& counter, std::memory_order order = std::memory_order_relaxed) {
  counter.store(counter.load(std::memory_order_relaxed) + 1, order);
}

}  // namespace stw::rt
