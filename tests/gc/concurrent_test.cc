// What is particular to marking beside the program.
#include <stwlab/runtime/memory.h>

#include <array>
#include <cstring>
#include <fstream>
#include <memory>
#include <thread>

#include "gc/fault.h"
#include "tests/gc/hiding.h"

namespace stw::test {
namespace {

STW_INSTANTIATE(Hiding, .policies = {"none"}, .procs = {1}, .collectors = {"concurrent"});

TEST_P(Hiding, WhatWasInAHeapObjectFails) { run(hide_from_heap_slots); }

#if STWLAB_CHECKED
TEST_P(Hiding, SucceedsInTheControlWithoutABarrier) {
  gc::injected_fault = gc::Fault::kNoBarrier;
  const Result result = run_to_failure(hide_from_heap_slots);
  EXPECT_NE(result.error.find("heap check: marking missed"), std::string::npos) << result.error;
}

// The run fails in the middle of the scan of the vector.
TEST_P(Hiding, ThatFailsTheRunLeavesMemoryFreeable) {
  gc::injected_fault = gc::Fault::kNoGlobals;
  std::vector<Link*> slots(kLists);
  const Result result = run_to_failure([&] {
    for (Link*& slot : slots) slot = make_list(1);
    gc::collect();
  });
  EXPECT_NE(result.error.find("heap check: marking missed"), std::string::npos) << result.error;
}
#endif

TEST_P(Hiding, WhatWasInAGlobalFails) {
  run([] {
    static std::array<Link*, kLists> slots;
    hide_from_marker([](std::size_t i, Link* list) { slots[i] = list; },
                     [](std::size_t i) { return std::exchange(slots[i], nullptr); });
  });
}

TEST_P(Hiding, WhatWasInAChannelFails) {
  run([] {
    const Chan<Link*> channel(kLists);
    hide_from_marker([&](std::size_t, Link* list) { channel.send(list); },
                     [&](std::size_t i) {
                       Link* list = channel.recv().value_or(nullptr);
                       if (i % 2 == 0) channel.send(nullptr);
                       return list;
                     });
  });
}

TEST_P(Hiding, WhatWasInARootFails) {
  run([] {
    std::vector<std::unique_ptr<gc::Root<Link>>> roots(kLists);
    hide_from_marker(
        [&](std::size_t i, Link* list) { roots[i] = std::make_unique<gc::Root<Link>>(list); },
        [&](std::size_t i) {
          Link* list = *roots[i];
          if (i % 2 == 0) {
            *roots[i] = nullptr;
          } else {
            roots[i].reset();
          }
          return list;
        });
  });
}

TEST_P(Hiding, WhatWasInAVectorFails) {
  run([] {
    std::vector<Link*> slots(kLists);
    hide_from_marker([&](std::size_t i, Link* list) { slots[i] = list; },
                     [&](std::size_t i) { return std::exchange(slots[i], nullptr); });
  });
}

TEST_P(Hiding, WhatWasOnAnotherGoroutinesStackFails) {
  run([] {
    struct Slot {
      Link* list;
      long padding;
    };
    const Chan<Slot*> lent;
    go([&] {
      std::array<Slot, kLists> own{};
      lent.send(own.data());
      lent.recv();
    });
    Slot* slots = lent.recv().value_or(nullptr);
    hide_from_marker([=](std::size_t i, Link* list) { slots[i].list = list; },
                     [=](std::size_t i) {
                       Link* list = slots[i].list;
                       if (i % 3 == 0) slots[i].list = nullptr;
                       if (i % 3 == 1) slots[i] = {};
                       if (i % 3 == 2) std::memset(&slots[i], 0, sizeof(Slot));
                       return list;
                     });
    lent.close();
  });
}

TEST_P(Hiding, ByWritingOverAPtrFails) {
  run([] {
    auto* holders = gc::make_array<Link>(kLists);
    hide_from_marker([=](std::size_t i, Link* list) { holders[i].next = list; },
                     [=](std::size_t i) {
                       static constexpr std::array<char, sizeof(Link)> kZeroes{};
                       Link* list = holders[i].next;
                       if (i % 5 == 0)
                         std::memset(static_cast<void*>(holders + i), 0, sizeof(Link));
                       if (i % 5 == 1)
                         std::memcpy(static_cast<void*>(&holders[i]), kZeroes.data(), sizeof(Link));
                       if (i % 5 == 2) new (&holders[i].next) gc::Ptr<Link>(nullptr);
                       if (i % 5 == 3) std::construct_at(holders + i);
                       if (i % 5 == 4) new (holders + i) Link[1];
                       return list;
                     });
  });
}

TEST_P(Hiding, WhatAPlainThreadTookFromARootFailsAndNothingIsPinned) {
  run([] {
    constexpr std::size_t kLength = 100;
    std::vector<std::optional<gc::Root<Link>>> roots(kLists);
    on_other_stack([&] {
      for (auto& root : roots) root.emplace(make_list(kLength));
    });
    allocate_until_marking_is(true);
    std::array<Link*, kLists> hidden{};
    std::thread([&] {
      for (std::size_t i = 0; i < kLists; ++i) {
        const gc::Root<Link> copy = roots[i].value_or(nullptr);
        hidden[i] = copy;
        if (i % 2 == 0) roots[i] = gc::Root<Link>();
        if (i % 4 == 1) roots[i] = nullptr;
        roots[i].reset();
      }
    }).join();
    ASSERT_TRUE(marking());
    allocate_until_marking_is(false);
    for (Link*& list : hidden) EXPECT_TRUE(is_whole_list(std::exchange(list, nullptr), kLength));
    keep(&hidden);
    EXPECT_LT(live_after_collecting(), kLists * kLength * sizeof(Link) / 2);
  });
}

TEST_P(Hiding, WhatAParkedSenderHeldFails) {
  run([] {
    const Chan<Link*> channel;
    hide_from_marker([&](std::size_t, Link* list) { go([&, list] { channel.send(list); }); },
                     [&](std::size_t) { return channel.recv().value_or(nullptr); });
  });
}

std::size_t resident_bytes() {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  EXPECT_TRUE(std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages);
  return resident_pages * rt::kPageBytes;
}

// A program that keeps its only P busy and allocates nothing leaves the marker standing.
class StarvedMarking : public Hiding {
 protected:
  template <class Move>
  static void expect_no_pile_up(Move move) {
    constexpr std::size_t kMoves = 1'000'000;
    Link* const list = make_list(10);
    allocate_until_marking_is(true);
    for (std::size_t i = 0; i < kMoves; ++i) move(list);
    const std::size_t before = resident_bytes();
    for (std::size_t i = 0; i < kMoves; ++i) move(list);
    EXPECT_LT(resident_bytes(), before + kMoves * sizeof(void*) / 2);
    ASSERT_TRUE(marking());
    allocate_until_marking_is(false);
    EXPECT_TRUE(is_whole_list(list, 10));
  }
};
STW_INSTANTIATE(StarvedMarking, .policies = {"none"}, .procs = {1}, .collectors = {"concurrent"});

TEST_P(StarvedMarking, TakesNoMemoryForEachAssignment) {
  run([] {
    auto* slot = gc::make<gc::Ptr<Link>>();
    expect_no_pile_up([=](Link* list) { *slot = list; });
  });
}

TEST_P(StarvedMarking, TakesNoMemoryForEachValueReceived) {
  run([] {
    const Chan<Link*> channel(1);
    expect_no_pile_up([&](Link* list) {
      channel.send(list);
      keep(channel.recv().value_or(nullptr));
    });
  });
}

STW_TEST_SUITE(Cycles, .policies = {"adaptive"}, .procs = {1, 2}, .collectors = {"concurrent"});

TEST_P(Cycles, HaveTwoStopsThatShareANumber) {
  const Result result = run([] {
    for (int i = 0; i < 3; ++i) gc::collect();
  });
  ASSERT_EQ(result.stops.size(), 6U);
  for (std::size_t i = 0; i < 6; ++i) {
    EXPECT_EQ(result.stops[i].reason, StopReason::kForced);
    EXPECT_EQ(result.stops[i].work.cycle, i / 2 + 1);
    EXPECT_EQ(result.stops[i].work.phase,
              i % 2 == 0 ? Phase::kStartMarking : Phase::kFinishMarking);
  }
}

TEST_P(Cycles, EndAfterTheProgramHasStoppedAllocating) {
  run([] {
    const Link* list = make_list(100'000);
    allocate_until_marking_is(true);
    while (marking()) sleep(1ms);
    EXPECT_GE(gc::statistics().live_bytes, 100'000 * sizeof(Link));
    keep(list);
  });
}

TEST_P(Cycles, KeepWhatManyParkedGoroutinesHold) {
  STW_SKIP_UNDER(Thread, "it allows some 8,000 fibers");
  config.verify_heap = true;
  run([] {
    constexpr int kGoroutines = 10'000;
    WaitGroup released;
    WaitGroup finished;
    released.add(1);
    finished.add(kGoroutines);
    std::atomic<int> whole{0};
    for (int i = 0; i < kGoroutines; ++i) {
      go([&] {
        const Link* list = make_list(5);
        released.wait();
        whole += is_whole_list(list, 5) ? 1 : 0;
        finished.done();
      });
    }
    for (int i = 0; i < 200; ++i) keep(make_list(4096));
    // They wake, and end, in the middle of a cycle.
    allocate_until_marking_is(true);
    released.done();
    finished.wait();
    gc::collect();
    EXPECT_EQ(whole, kGoroutines);
  });
}

STW_TEST_SUITE(SecondStops, .policies = {"prologue"}, .procs = {2}, .collectors = {"concurrent"});

[[gnu::noipa]] void checked_call() { asm volatile(""); }

TEST_P(SecondStops, ThatTimeOutLeaveTheCycleMarking) {
  config.deadline = 5ms;
  config.verify_heap = true;
  const Result result = run([] {
    const Link* list = make_list(1000);
    // Built-ins, so that the loops have no call even without optimisation.
    int stage = 0;
    go([&] {
      while (!__atomic_load_n(&detail::stw_marking, __ATOMIC_RELAXED)) checked_call();
      __atomic_store_n(&stage, 1, __ATOMIC_SEQ_CST);
      while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) == 1) {
      }
      __atomic_store_n(&stage, 3, __ATOMIC_SEQ_CST);
    });
    while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) == 0) keep(gc::make<long>());
    const std::uint64_t before = gc::statistics().collections;
    churn(200, 8 * kMiB);
    EXPECT_TRUE(marking());
    EXPECT_EQ(gc::statistics().collections, before);
    __atomic_store_n(&stage, 2, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) != 3) yield();
    allocate_until_marking_is(false);
    EXPECT_TRUE(is_whole_list(list, 1000));
  });
  EXPECT_GE(std::ranges::count_if(result.stops, &StopRecord::timed_out), 2);
}

STW_TEST_SUITE(Crowds, .policies = {"adaptive"}, .procs = {16}, .collectors = {"concurrent"});

TEST_P(Crowds, OfAllocatorsDoNotOutrunTheCollector) {
  const Result result = run([] {
    for (int i = 0; i < 8; ++i) {
      go([] {
        for (;;) keep(gc::make_array<char>(1000));
      });
    }
    sleep(500ms);
    while (gc::statistics().collections == 0) sleep(1ms);
  });
  ASSERT_FALSE(result.stops.empty());
  for (const StopRecord& stop : result.stops) ASSERT_LT(stop.work.heap_bytes, 16 * kMiB);
}

STW_TEST_SUITE(Assists, .policies = {"none"}, .procs = {1}, .collectors = {"concurrent"});

TEST_P(Assists, AreRecordedAsStalls) {
  const Result result = run([] {
    const Link* list = make_list(kMiB);
    churn(100, 64 * kMiB);
    keep(list);
  });
  const auto is_assist = [](const Stall& stall) { return stall.kind == StallKind::kAssist; };
  EXPECT_GT(std::count_if(result.stalls.begin(), result.stalls.end(), is_assist), 20);
}

}  // namespace
}  // namespace stw::test
