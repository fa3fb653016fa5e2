#include "runtime/scheduler/goroutine_table.h"

#include <algorithm>
#include <bit>
#include <mutex>

namespace stw::rt {
namespace {

constexpr std::size_t kMostGoroutines = std::size_t{1} << 23;
constexpr std::size_t kBatch = SpareSlots::kCapacity / 2;

Goroutine* slots;
std::size_t capacity;

// The slots in use come first in `order`, and the free ones follow them.
struct alignas(kCacheLineBytes) {
  SpinLock lock;  // guards every write
  Goroutine** order;
  std::uint32_t* positions;  // of each slot in `order`
  std::size_t in_use;
  std::atomic<std::size_t> ever_used;
} table;

void place(Goroutine* g, std::size_t position) {
  table.order[position] = g;
  table.positions[g - slots] = static_cast<std::uint32_t>(position);
}

}  // namespace

std::size_t max_goroutines() {
  static const std::size_t most =
      std::bit_floor(affordable_bytes(kMostGoroutines * sizeof(Goroutine), 16) / sizeof(Goroutine));
  return most;
}

void reserve_goroutines() {
  capacity = max_goroutines();
  slots = reserve_array<Goroutine>(capacity, "goroutines");
  table.order = reserve_array<Goroutine*>(capacity, "goroutines");
  table.positions = reserve_array<std::uint32_t>(capacity, "goroutines");
}

std::span<Goroutine> all_goroutines() {
  return {slots, table.ever_used.load(std::memory_order_relaxed)};
}

std::span<Goroutine* const> goroutines_in_use() { return {table.order, table.in_use}; }

// It works from the end down. A slot that stays in use only ever moves down the order, so none
// gets past the callers unseen.
std::span<Goroutine*> claim_goroutines(std::atomic<std::size_t>& left, std::span<Goroutine*> room) {
  if (left.load(std::memory_order_relaxed) == 0) return {};
  const std::lock_guard guard(table.lock);
  const std::size_t end = std::min(left.load(std::memory_order_relaxed), table.in_use);
  const std::size_t count = std::min(end, room.size());
  std::copy_n(table.order + end - count, count, room.begin());
  left.store(end - count, std::memory_order_relaxed);
  return room.first(count);
}

void refill_spare_slots(SpareSlots& spares) {
  std::unique_lock guard(table.lock);
  if (table.in_use == capacity) {
    guard.unlock();
    fail_run("too many goroutines: the limit is %zu%s", capacity,
             capacity < kMostGoroutines ? " (see ulimit -v)" : "");
  }
  if (table.in_use == table.ever_used.load(std::memory_order_relaxed)) {
    for (std::size_t i = table.in_use; i < table.in_use + kBatch; ++i) place(&slots[i], i);
    table.ever_used.store(table.in_use + kBatch, std::memory_order_relaxed);
  }
  Goroutine** const batch = table.order + table.in_use;
  std::reverse_copy(batch, batch + kBatch, spares.slots.begin());
  table.in_use += kBatch;
  spares.count = kBatch;
}

void return_spare_slots(SpareSlots& spares) {
  const std::lock_guard guard(table.lock);
  for (Goroutine* g : std::span(spares.slots).last(kBatch)) {
    const std::size_t last = --table.in_use;
    place(table.order[last], table.positions[g - slots]);
    place(g, last);
  }
  spares.count -= kBatch;
}

}  // namespace stw::rt
