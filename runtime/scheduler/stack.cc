#include "runtime/scheduler/stack.h"

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>

#include "runtime/base/bells.h"
#include "runtime/scheduler/goroutine_table.h"
#include "runtime/scheduler/machine.h"

namespace stw::rt {
namespace {

constexpr std::size_t kInitialBytes = std::size_t{32} << 10;
// One printf can take 55 KiB, and a signal frame and a collector's helper come on top of it.
constexpr std::size_t kReserveBytes = std::size_t{160} << 10;

// Above the top, clear of the frames, so that a stack can be freed while it is in use.
struct alignas(16) Header {
  std::array<void*, 2> pool_links;
  std::uint32_t number;
  std::uint32_t guard_page;  // kOpen, or else it faults
};

// An unlikely value, since the overflow of the neighbour above can leave anything in a header.
constexpr std::uint32_t kOpen = 0x6e65706f;

// A program whose goroutines come and go in waves would otherwise fault its stacks in at each one.
constexpr Duration kUnusedFor = std::chrono::milliseconds(200);
constexpr std::size_t kBatchesKept = 2;
// About a millisecond of work, after which the supervisor sees to its other duties.
constexpr std::size_t kBatchesAtOnce = 8;

Pool pool;
std::atomic<bool> supervisor_knows;  // that the pool has more than kBatchesKept

// The supervisor's own.
Time watch_ends = kNever;
std::size_t batches_to_release;

Header& header_of(void* top) { return *static_cast<Header*>(top); }

void release_batches(std::size_t batches) {
  std::array<std::uint32_t, kBatchesAtOnce * Pool::kBatch> numbers;
  std::size_t count = 0;
  for (Pool::Cache cache; count < batches * Pool::kBatch; ++count) {
    void* const top = pool.take(cache);
    if (top == nullptr) break;
    numbers[count] = header_of(top).number;
  }
  discard_stacks({numbers.data(), count});
}

// A frame that is smaller than the page leaves a return address in it, so this sees every overflow
// that a real guard page is sure to.
__attribute__((no_sanitize("address", "thread"))) bool has_overflowed(const Goroutine& g) {
  void* const top = g.stack_top;
  if (top == nullptr || g.adopted || static_cast<Header*>(top)->guard_page != kOpen) return false;
  const auto* words = reinterpret_cast<const std::uint64_t*>(stack_base(g.stack_top));
  std::uint64_t written = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kPageBytes / sizeof *words; ++i) written |= words[i];
  return written != 0;
}

}  // namespace

char* take_stack(Processor& p) {
  if (void* top = pool.take(p.stacks)) return static_cast<char*>(top);
  const NewStack stack = new_stack();
  char* const top = stack.base + stack_stride() - sizeof(Header);
  header_of(top) = {{}, stack.number, stack.guard_is_open ? kOpen : 0};
  return top;
}

void give_stack(Processor& p, char* top) {
  const bool spills = p.stacks.count == Pool::kBatch;
  pool.give(p.stacks, top);
  if (spills && pool.batches() > kBatchesKept && !supervisor_knows.exchange(true)) {
    supervisor_bell.ring();
  }
}

Time release_spare_stacks() {
  if (now() >= watch_ends) {
    batches_to_release = std::max(pool.take_fewest_batches(), kBatchesKept) - kBatchesKept;
    watch_ends = kNever;
  }
  if (batches_to_release > 0) {
    const std::size_t batches = std::min(batches_to_release, kBatchesAtOnce);
    release_batches(batches);
    batches_to_release -= batches;
    return now();
  }
  if (watch_ends == kNever) {
    // Before the count is read, so that a P which adds to it afterwards wakes us.
    supervisor_knows.exchange(false);
    if (pool.batches() <= kBatchesKept) return kNever;
    supervisor_knows.store(true);
    pool.take_fewest_batches();
    watch_ends = now() + kUnusedFor;
  }
  return watch_ends;
}

char* stack_base(char* top) { return top + sizeof(Header) - stack_stride(); }

const char* stack_base(const Goroutine& g) {
  return g.adopted ? g.stack_top - g.bound_machine->stack_bytes : stack_base(g.stack_top);
}

std::uintptr_t initial_guard(const char* top) {
  return reinterpret_cast<std::uintptr_t>(top) + sizeof(Header) - kInitialBytes;
}

void grow_stack(Goroutine& g, std::uintptr_t stack_pointer) {
  const auto top = reinterpret_cast<std::uintptr_t>(g.stack_top);
  const auto limit =
      reinterpret_cast<std::uintptr_t>(stack_base(g.stack_top)) + kPageBytes + kReserveBytes;
  if (stack_pointer < limit) fail_stack_overflow(g);
  g.guard = top - std::min(2 * (top - stack_pointer), top - limit);
}

void shrink_stack(const Goroutine& g) {
  if (g.guard == initial_guard(g.stack_top)) return;
  release_memory(stack_base(g.stack_top) + kPageBytes, settings.stack_size - kInitialBytes);
}

bool is_guard_page(const Goroutine& g, const void* address) {
  const char* base = stack_base(g);
  return (address >= base && address < base + kPageBytes) || has_overflowed(g);
}

void check_open_guard(const Goroutine& g) {
  if (has_overflowed(g)) fail_stack_overflow(g);
}

const Goroutine* overflowed_goroutine() {
  if (!some_guard_is_open.load()) return nullptr;
  // An overflow can run through the guard pages of several neighbours. It began at the highest.
  const Goroutine* highest = nullptr;
  for (const Goroutine& g : all_goroutines()) {
    if (g.state.load() == GoroutineState::kDead || !has_overflowed(g)) continue;
    if (highest == nullptr || g.stack_top > highest->stack_top) highest = &g;
  }
  return highest;
}

std::array<char, 256> describe_overflow(const Goroutine& g) {
  const bool named = g.name[0] != '\0';
  std::array<char, 256> text;
  std::snprintf(
      text.data(), text.size(),
      "stack overflow in goroutine %" PRIu64 "%s%s%s: it needs more than the stack size of %zu KiB",
      g.id, named ? " \"" : "", g.name.data(), named ? "\"" : "", settings.stack_size >> 10);
  return text;
}

void fail_stack_overflow(const Goroutine& g) { fail_run("%s", describe_overflow(g).data()); }

void fail_stack_overflow() { fail_stack_overflow(*current_machine()->goroutine); }

}  // namespace stw::rt
