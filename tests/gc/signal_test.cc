// Goroutines that are stopped at an arbitrary instruction.
#include <stwlab/runtime/memory.h>

#include <array>

#include <stwlab/collector.h>
#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

// Enough collections for a signal to land on every instruction of a short loop.
constexpr int kCollections = 300;
constexpr std::uintptr_t kDisguise = 0x5555'0000'0000'0000;

constexpr std::size_t kHeldBytes = 512 * kKiB;

struct Holding {
  std::array<std::uintptr_t, 4> disguised;
  std::atomic<int> spinning;
  std::atomic<int> released;
};

// Spins with each `disguised ^ key` in one place only: a scratch register, a saved register, a
// vector register and the red zone.
[[gnu::noipa]] void hold(Holding& holding, std::uintptr_t key) {
  asm volatile(
      "movq 0(%[words]), %%r11; xorq %[key], %%r11\n"
      "movq 8(%[words]), %%r12; xorq %[key], %%r12\n"
      "movq 16(%[words]), %%rax; xorq %[key], %%rax; movq %%rax, %%xmm5\n"
      "movq 24(%[words]), %%rax; xorq %[key], %%rax; movq %%rax, -120(%%rsp)\n"
      "xorl %%eax, %%eax; movl $1, %[spinning]\n"
      "1: cmpl $0, %[released]; je 1b"
      : [spinning] "=m"(holding.spinning)
      : [words] "r"(&holding.disguised), [key] "r"(key), [released] "m"(holding.released)
      : "rax", "r11", "r12", "xmm5", "memory");
}

[[gnu::noipa]] std::uintptr_t make_disguised(std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(gc::make_array<char>(bytes - 1)) ^ kDisguise;
}

// Only the right key uncovers the addresses.
std::uint64_t live_while_holding(std::uintptr_t key) {
  Holding holding{};
  on_other_stack([&] {
    // Decoys: the heap's own first address, and what is left in registers, point at these.
    make_disguised(64 * kKiB);
    for (std::uintptr_t& word : holding.disguised) word = make_disguised(kHeldBytes);
    make_disguised(64 * kKiB);
  });
  WaitGroup finished;
  finished.add(1);
  go([&] {
    hold(holding, key);
    finished.done();
  });
  while (holding.spinning == 0) sleep(100us);
  const std::uint64_t live = live_after_collecting();
  holding.released = 1;
  finished.wait();
  return live;
}

STW_TEST_SUITE(Signals, .policies = {"signal", "adaptive"}, .procs = {2},
               .collectors = kFreeingCollectors);

TEST_P(Signals, KeepWhatIsOnlyInARegisterOrTheRedZone) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  run([] { EXPECT_GE(live_while_holding(kDisguise), 4 * kHeldBytes); });
}

TEST_P(Signals, ControlWithoutRegisterRootsLosesTheObjects) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  run([] { EXPECT_LT(live_while_holding(0), 2 * kHeldBytes); });
}

// Runs `step` in an endless loop on the other P while collections are forced on this one.
template <class Step>
void collect_beside(Step step) {
  std::atomic<long> steps{0};
  std::atomic<bool> released{false};
  WaitGroup finished;
  finished.add(1);
  go([&] {
    for (long count = 1; !released.load(std::memory_order_relaxed); ++count) {
      step(count);
      steps.store(count, std::memory_order_relaxed);
    }
    finished.done();
  });
  const auto enough = std::chrono::steady_clock::now() + 1s;
  for (int i = 0; i < kCollections && (i < 20 || std::chrono::steady_clock::now() < enough); ++i) {
    for (const long seen = steps; steps < seen + 100;) yield();
    gc::collect();
  }
  released = true;
  finished.wait();
}

TEST_P(Signals, InsideTheBarrierLoseNothing) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  config.verify_heap = true;
  run([] {
    constexpr std::size_t kSlots = 512;
    auto* slots = gc::make_array<gc::Ptr<Link>>(kSlots);
    for (std::size_t i = 0; i < kSlots; ++i) slots[i] = make_list(3);
    // No call and no allocation, so only a signal stops it.
    collect_beside([slots](long count) {
      Link* const moved = slots[count % kSlots];
      slots[count % kSlots] = slots[count * 7 % kSlots];
      slots[count * 7 % kSlots] = moved;
    });
    keep(make_list(4 * kSlots));
    for (std::size_t i = 0; i < kSlots; ++i) EXPECT_TRUE(is_whole_list(slots[i], 3));
  });
}

// A refusal is counted by where the signal found the thread, as the cause of a late stop is.
TEST_P(Signals, InsideTheClearingOfAnObjectFindTheRuntimeAndNoLibrary) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  const Result result = run([] {
    constexpr std::size_t kBytes = 64 * kKiB;
    auto* object = static_cast<char*>(rt::reserve_memory(kBytes, "a test"));
    collect_beside([object](long) {
      gc::clear_between_safepoints(object, object + kBytes);
      // Page faults make the next clearing slow enough for a signal to land in it.
      const rt::Region region;
      rt::release_memory(object, kBytes);
    });
  });
  SignalCounts sum;
  for (const StopRecord& stop : result.stops) {
    sum.refused_foreign_code += stop.signals.refused_foreign_code;
    sum.refused_runtime += stop.signals.refused_runtime;
  }
  EXPECT_LE(sum.refused_foreign_code, sum.refused_runtime / 10);
}

// Whether any of the objects that `allocate` gives is handed out again while it is in use.
template <class Allocate>
bool allocates_twice(Allocate allocate) {
  constexpr long kKept = 4096;
  auto* kept = gc::make_array<gc::Ptr<Link>>(kKept);
  bool twice = false;
  collect_beside([&](long count) {
    gc::Ptr<Link>& slot = kept[count % kKept];
    twice = twice || (slot != nullptr && slot->value != static_cast<std::uint64_t>(count - kKept));
    slot = allocate();
    slot->value = count;
  });
  return twice;
}

TEST_P(Signals, InsideAnAllocationLoseNothing) {
  config.verify_heap = true;
  run([] { EXPECT_FALSE(allocates_twice([] { return gc::make<Link>(); })); });
}

// The inline path without its protection, and slow enough that stops land in it.
Link* make_link_stoppably() {
  constexpr std::size_t kPool = detail::pool_of(sizeof(Link), true);
  const detail::Batch batch = static_cast<detail::Batch*>(detail::processor_storage())[kPool];
  if (batch.next == batch.end) return gc::make<Link>();
  for (int i = 0; i < 200; ++i) keep(nullptr);
  static_cast<detail::Batch*>(detail::processor_storage())[kPool] = {batch.next + sizeof(Link),
                                                                     batch.end};
  return reinterpret_cast<Link*>(batch.next);
}

STW_TEST_SUITE(SignalControls, .policies = {"signal"}, .procs = {2},
               .collectors = {"boehm", "parallel"});

TEST_P(SignalControls, StoppingInsideTheAllocatorCorruptsTheHeap) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  // Boehm may crash on its own free lists before the test sees the damage.
  const auto run_until_damaged = [this] {
    run([] {
      while (!allocates_twice(make_link_stoppably)) {
      }
      std::abort();
    });
  };
  EXPECT_DEATH(run_until_damaged(), "");
}

}  // namespace
}  // namespace stw::test
