// P: the right to run goroutines. To a stop it is a mutator.
#pragma once

#include <stwlab/records.h>
#include <stwlab/runtime/collector_support.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "runtime/base/pool.h"
#include "runtime/base/settings.h"
#include "runtime/mutator/mutator.h"
#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/run_queue.h"

namespace stw::rt {

// Free slots for goroutines, which a P takes from the table and returns to it in batches.
struct SpareSlots {
  static constexpr std::size_t kCapacity = 64;

  std::size_t count;
  std::array<Goroutine*, kCapacity> slots;
};

struct alignas(2 * kCacheLineBytes) Processor : Mutator {
  alignas(2 * kCacheLineBytes) std::atomic<std::uint32_t> switches;  // thieves watch it
  RunQueue queue;

  // The rest is the owner's. Others read only the counters.
  alignas(kCacheLineBytes) std::atomic<std::uint64_t> spawned;
  std::atomic<std::uint64_t> finished;
  std::atomic<std::uint64_t> steals;
  std::atomic<std::uint64_t> preemptions;
  std::uint64_t syscalls;
  std::uint64_t next_id;
  Processor* next_idle;  // under the scheduler's lock
  Pool::Cache stacks;
  SpareSlots spare_slots;

  alignas(kCacheLineBytes) std::array<std::byte, kProcessorStorageBytes> storage;
};

STW_INTERNAL extern GrowingSpan<Processor> processors;

// All but the first start idle. For a program there is only the first, which is the requester's.
void create_processors();
// One more, which is in no list.
Processor& add_processor();

}  // namespace stw::rt
