// P: the right to run goroutines. world.h has the protocol that its status follows.
#pragma once

#include <stwlab/records.h>
#include <stwlab/runtime/collector_support.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "runtime/base/pool.h"
#include "runtime/base/settings.h"
#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/run_queue.h"

namespace stw::rt {

enum class ProcessorState : std::uint8_t {
  kIdle,     // no thread is running it; one may be on its way
  kRunning,  // the only state in which its thread may touch the heap or a goroutine's roots
  kSyscall,  // its thread is in stw::blocking; sysmon may take it
  kStopped,  // its thread is standing still for a stop
};

// In kSyscall the status also numbers the syscall, so that a swap cannot mistake a later one.
class ProcessorStatus {
 public:
  ProcessorStatus() = default;
  constexpr ProcessorStatus(ProcessorState state, std::uint64_t syscall = 0)
      : bits_(syscall << 8 | static_cast<std::uint64_t>(state)) {}

  ProcessorState state() const { return static_cast<ProcessorState>(bits_ & 0xff); }
  bool operator==(const ProcessorStatus&) const = default;

 private:
  std::uint64_t bits_ = 0;
};

// Free slots for goroutines, which a P takes from the table and returns to it in batches.
struct SpareSlots {
  static constexpr std::size_t kCapacity = 64;

  std::size_t count;
  std::array<Goroutine*, kCapacity> slots;
};

inline constexpr std::size_t kCachedRootBlockSizes = 6;

struct alignas(2 * kCacheLineBytes) Processor {
  bool is(ProcessorState state) const { return status.load().state() == state; }

  bool slice_is_over() const {
    return expired_slice.load(std::memory_order_relaxed) == slice.load(std::memory_order_relaxed);
  }

  // The line on which it acknowledges a stop, with all else that the stopper reads.
  std::atomic<ProcessorStatus> status;
  std::atomic<Machine*> machine;              // the last to run it
  std::atomic<std::uintptr_t*> guard;         // that thread's
  std::atomic<Goroutine*> goroutine;          // the last that it ran
  std::atomic<Goroutine*> stopped_by_signal;  // who needed a signal at its last stop, if any did
  std::atomic<Activity> activity;             // while kRunning: kRunning or kRuntime
  std::atomic<bool> dedicated;                // to the requester of forced stops
  int id;
  std::atomic<std::uint64_t> slice;          // Go's schedule tick; written by the owner
  std::atomic<std::uint64_t> expired_slice;  // written by sysmon: the sticky side of its mark

  alignas(2 * kCacheLineBytes) std::atomic<std::uint32_t> switches;  // thieves watch it
  RunQueue queue;

  // The rest is the owner's. Others read only the counters.
  alignas(kCacheLineBytes) std::atomic<std::uint64_t> spawned;
  std::atomic<std::uint64_t> finished;
  std::atomic<std::uint64_t> steals;
  std::atomic<std::uint64_t> preemptions;
  std::uint64_t syscalls;
  std::uint64_t next_id;
  Time traced_since;
  Processor* next_idle;  // under the scheduler's lock
  Pool::Cache stacks;
  SpareSlots spare_slots;
  std::array<Pool::Cache, kCachedRootBlockSizes> root_blocks;

  alignas(kCacheLineBytes) std::array<std::byte, kProcessorStorageBytes> storage;
};

// Adds one to a counter that has a single writer.
template <class T>
void bump(std::atomic<T>& counter, std::memory_order order = std::memory_order_relaxed) {
  counter.store(counter.load(std::memory_order_relaxed) + 1, order);
}

STW_INTERNAL extern std::span<Processor> processors;

}  // namespace stw::rt
