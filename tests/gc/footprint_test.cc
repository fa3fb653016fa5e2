// The memory and the address space that a run takes, and what the runtime itself keeps alive.
#include <stwlab/runtime/collector_support.h>
#include <sys/resource.h>

#include <new>

#include "gc/heap.h"
#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

STW_TEST_SUITE(Footprint, .policies = {"adaptive"}, .procs = {2}, .collectors = kFreeingCollectors);

// Each phase fills the heap with one size, and leaves a survivor in every 64 KiB.
TEST_P(Footprint, StaysSmallThoughEveryBlockHasASurvivor) {
  STW_SKIP_UNDER(Thread, "its shadow memory makes this take minutes");
  struct Survivor {
    gc::Ptr<Survivor> next;
    gc::Ptr<unsigned char> object;
    std::size_t bytes;
  };
  config.heap_limit = 12 * kMiB;
  run([] {
    Survivor* survivors = nullptr;
    for (std::size_t bytes = 127; bytes < 1200; bytes += 16 + bytes / 128 * 16) {
      const std::size_t count = 6 * kMiB / bytes;
      auto* all = gc::make_array<gc::Ptr<unsigned char>>(count);
      for (std::size_t i = 0; i < count; ++i) all[i] = make_filled(bytes, 7);
      for (std::size_t i = 0; i < count; i += 64 * kKiB / bytes) {
        survivors = gc::make<Survivor>(survivors, all[i], bytes);
      }
      std::fill_n(all, count, nullptr);
    }
    // The phases come to over 90 MiB.
    EXPECT_LT(gc::statistics().footprint_bytes, 40 * kMiB);
    // This reuses the slots whose pages were given back.
    for (const std::size_t bytes : {127UL, 143UL}) churn(bytes, 6 * kMiB);
    for (; survivors != nullptr; survivors = survivors->next) {
      ASSERT_TRUE(is_filled(survivors->object, survivors->bytes, 7));
    }
  });
}

TEST_P(Footprint, LargeObjectsCountTheirOwnSize) {
  config.heap_limit = 16 * kMiB;
  run([] {
    constexpr std::size_t kMost = 1024;
    auto* kept = gc::make_array<gc::Ptr<char>>(kMost);
    for (const std::size_t bytes : {32 * kKiB, 65 * kKiB}) {
      std::size_t count = 0;
      EXPECT_THROW(for (; count < kMost; ++count) kept[count] = gc::make_array<char>(bytes),
                   std::bad_alloc);
      EXPECT_NEAR(static_cast<double>(count * bytes), 16 * kMiB, 512 * kKiB) << bytes;
      std::fill_n(kept, count, nullptr);
    }
  });
}

TEST_P(Footprint, KnowsWhichAddressesAreFreed) {
  config.verify_heap = true;
  run([] {
    const int local = 0;
    EXPECT_FALSE(gc::is_freed(&local));
    EXPECT_FALSE(gc::is_freed(nullptr));
    for (const std::size_t bytes : {100UL, 40 * kKiB}) {
      const unsigned char* kept = make_filled(bytes, 1);
      std::vector<Unrooted> dead(40);
      std::generate(dead.begin(), dead.end(), [=] { return make_filled(bytes, 1); });
      gc::collect();
      const auto freed = [](const unsigned char* address) { return gc::is_freed(address); };
      EXPECT_GE(std::count_if(dead.begin(), dead.end(), freed), 30);
      EXPECT_FALSE(gc::is_freed(kept + bytes / 2));
    }
  });
}

constexpr const char* kRedZones = "its red zones are words that no frame writes";
constexpr const char* kNoTailCalls = "with no tail calls, a function cannot wipe its own frame";

// A word that is left below the stack pointer is no root, unless a later frame skips over it.
[[gnu::noipa]] void strew_dead_pointers() {
  Link* volatile words[1024];
  Link* list = make_list(50'000);
  for (auto& word : words) word = list;
}

TEST_P(Footprint, IsNotPinnedByTheFramesOfACollection) {
  STW_SKIP_UNDER(Address, kRedZones);
  STW_SKIP_UNDER(Thread, kNoTailCalls);
  run([] {
    strew_dead_pointers();
    for (std::size_t i = 0; i < 12 * kKiB; ++i) keep(gc::make_array<char>(1000));
    ASSERT_GE(gc::statistics().collections, 1U);
    EXPECT_LT(gc::statistics().live_bytes, 100 * kKiB);
    strew_dead_pointers();
    gc::collect();
    EXPECT_LT(gc::statistics().live_bytes, 100 * kKiB);
  });
}

TEST_P(Footprint, IsNotPinnedByTheRequesterOfForcedStops) {
  config.stops = 5;
  config.gap = 200us;
  const Result result = run([] {
    go([] { sleep(1h); });
    strew_dead_pointers();
  });
  ASSERT_FALSE(result.stops.empty());
  for (const StopRecord& stop : result.stops) EXPECT_LT(stop.work.live_bytes, 100 * kKiB);
}

gc::Ptr<Link> queue_head;
gc::Ptr<Link> queue_tail;

[[gnu::noipa]] void pass_through_queue() {
  Link* link = gc::make<Link>();
  queue_tail->next = link;
  queue_tail = link;
  queue_head = queue_head->next;
}

// One stale pointer to a link that has left the queue would keep every later one.
TEST_P(Footprint, OfAShortQueueStaysSmallUnderForcedStops) {
  STW_SKIP_UNDER(Address, kRedZones);
  STW_SKIP_UNDER(Thread, kNoTailCalls);
  config.stops = 100;
  config.gap = 1ms;
  const Result result = run([] {
    queue_head = queue_tail = gc::make<Link>();
    go([] {
      for (;;) pass_through_queue();
    });
  });
  const auto is_pinned = [](const StopRecord& stop) { return stop.work.live_bytes > 100 * kKiB; };
  // A stop soon after an allocation may still find what that left, but the next one will not.
  EXPECT_LT(std::ranges::count_if(result.stops, is_pinned), std::ssize(result.stops) / 2);
}

STW_TEST_SUITE(DeadFrames, .policies = {"prologue"}, .procs = {2}, .collectors = {"parallel"});

[[gnu::noipa]] void do_nothing() {}

// The registers and the 128 bytes below a frame are the program's own, so a check must scan them.
[[gnu::noipa, gnu::zero_call_used_regs("all")]] void clear_red_zone_and_registers() {
  volatile long words[32];
  for (auto& word : words) word = 0;
}

// Runs `wait`, which never returns, just above a dead pointer in every word.
template <class Wait>
std::function<void()> wait_above_dead_pointers(Wait wait) {
  return [wait] {
    std::atomic<bool> strewn{false};
    go([&strewn, wait] {
      strew_dead_pointers();
      strewn = true;
      wait();
    });
    while (!strewn) yield();
    // The first stop may find them. If they are pinned for good, the run times out.
    while (live_after_collecting() > 100 * kKiB) sleep(1ms);
  };
}

TEST_P(DeadFrames, AreNotRevivedByASleep) {
  STW_SKIP_UNDER(Address, kRedZones);
  run(wait_above_dead_pointers([] { sleep(1h); }));
}

TEST_P(DeadFrames, AreNotRevivedByACheck) {
  STW_SKIP_UNDER(Address, kRedZones);
  run(wait_above_dead_pointers([] {
    clear_red_zone_and_registers();
    for (;;) do_nothing();
  }));
}

STW_TEST_SUITE(AddressSpace, .policies = {"adaptive"}, .procs = {8}, .collectors = kEveryCollector);

TEST_P(AddressSpace, OfEightGiBIsEnoughForAHeapLimitOf512MiB) {
  STW_SKIP_UNDER(Address, "its shadow memory alone is more");
  STW_SKIP_UNDER(Thread, "its shadow memory alone is more");
  const rlimit limit{8192 * kMiB, 8192 * kMiB};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
  config.heap_limit = 512 * kMiB;
  config.trace = true;
  const Result result = run([] {
    constexpr std::size_t kCount = 64;
    std::vector<gc::Root<char>> kept;
    WaitGroup gate;
    WaitGroup left;
    gate.add();
    left.add(kCount);
    for (std::size_t i = 0; i < kCount; ++i) {
      kept.emplace_back(gc::make_array<char>(kMiB));
      go([&] {
        gate.wait();
        left.done();
      });
    }
    sleep(1ms);
    EXPECT_GE(live_after_collecting(), kCount * kMiB);
    gate.done();
    left.wait();
  });
  EXPECT_EQ(result.ended_by, EndedBy::kFinished);
}

STW_TEST_SUITE(SystemGoroutines, .policies = {"adaptive"}, .procs = {1, 2});

void start_sleeper() {
  rt::go_system("sleeper", [](void*) { sleep(1h); }, nullptr);
  sleep(1ms);
}

TEST_P(SystemGoroutines, DoNotKeepTheRunAliveBySleeping) {
  config.wait_for_goroutines = true;
  run(start_sleeper);
}

TEST_P(SystemGoroutines, DoNotHideADeadlockBySleeping) {
  const Result result = run_to_failure([] {
    start_sleeper();
    Chan<int>().recv();
  });
  EXPECT_NE(result.error.find("deadlock"), std::string::npos) << result.error;
}

}  // namespace
}  // namespace stw::test
