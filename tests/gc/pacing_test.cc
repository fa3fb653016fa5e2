// When collections come, and what happens at the heap limit.
#include <algorithm>
#include <array>
#include <new>

#include <stwlab/collector.h>
#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

// Keeps `bytes` alive in pieces, so that one stale pointer holds little of it.
gc::Ptr<Link>* make_ballast(std::size_t bytes) {
  const std::size_t count = bytes / (1000 * sizeof(Link));
  auto* lists = gc::make_array<gc::Ptr<Link>>(count);
  for (std::size_t i = 0; i < count; ++i) lists[i] = make_list(1000);
  return lists;
}

// A few KiB, but for the sanitizers, whose tables are among the globals.
double measure_roots() {
  std::size_t bytes = 0;
  const auto add = [&](const void* begin, const void* end) {
    bytes += gc::bytes_between(begin, end);
  };
  const auto add_all = [&](const rt::WorldStop& stop) {
    for (std::size_t part = 0; part < gc::root_parts(); ++part)
      gc::visit_root_part(stop, part, add);
  };
  while (rt::stop_the_world({}, add_all) != rt::StopOutcome::kDone) yield();
  return static_cast<double>(bytes);
}

class Pacing : public RuntimeTest {
 protected:
  void expect_cycles_at(double bytes_but_for_roots, std::size_t live_bytes) {
    double expected_bytes = 0;
    std::uint64_t settled = 0;
    const Result result = run([&] {
      expected_bytes = std::max<double>(
          bytes_but_for_roots + measure_roots() * (config.heap_growth - 1), 4 * kMiB);
      const auto* ballast = make_ballast(live_bytes);
      gc::collect();
      settled = gc::statistics().collections;
      churn(200, static_cast<std::size_t>(6 * expected_bytes));
      keep(ballast);
    });
    int cycles = 0;
    for (const StopRecord& stop : result.stops) {
      if (stop.work.cycle <= settled || stop.work.phase == Phase::kStartMarking) continue;
      ++cycles;
      EXPECT_EQ(stop.reason, StopReason::kHeap);
      // `concurrent` starts early, and may end at any point from there.
      EXPECT_NEAR(static_cast<double>(stop.work.heap_bytes), expected_bytes,
                  expected_bytes * (config.gc == "concurrent" ? 0.3 : 0.05));
      EXPECT_NEAR(static_cast<double>(stop.work.live_bytes), static_cast<double>(live_bytes),
                  256 * kKiB);
    }
    EXPECT_GE(cycles, 5);
  }
};
STW_INSTANTIATE(Pacing, .policies = {"adaptive"}, .procs = {1}, .collectors = kFreeingCollectors);

TEST_P(Pacing, WaitsForFourMiB) { expect_cycles_at(0, 0); }

TEST_P(Pacing, WaitsForTheHeapToDouble) { expect_cycles_at(16 * kMiB, 8 * kMiB); }

TEST_P(Pacing, FollowsTheGrowthSetting) {
  config.heap_growth = 3;
  expect_cycles_at(24 * kMiB, 8 * kMiB);
}

TEST_P(Pacing, CountsRootsAsItDoesLiveObjects) {
  const Result result = run([] {
    const Chan<Link*> roots(kMiB);
    for (std::size_t i = 0; i < kMiB; ++i) roots.send(nullptr);
    EXPECT_LT(live_after_collecting(), kMiB);
    EXPECT_GE(gc::statistics().goal_bytes, kMiB * sizeof(void*));
  });
  std::int64_t roots_ns = 0;
  for (const StopRecord& stop : result.stops) {
    EXPECT_LE(stop.work.roots_ns, stop.work.mark_ns);
    roots_ns += stop.work.roots_ns;
  }
  EXPECT_GT(roots_ns, 0);
}

// Each goroutine holds 64 KiB of stack. They yield all the time, so under `concurrent` most of them
// hand their own stacks over before a marker comes to them.
TEST_P(Pacing, CountsTheStacksOfGoroutinesThatRunDuringMarking) {
  constexpr std::size_t kGoroutines = 128;
  constexpr std::size_t kStackBytes = 64 * kKiB;
  config.stack_size = 512 * kKiB;
  run([] {
    std::atomic<std::size_t> started{0};
    std::atomic<bool> released{false};
    WaitGroup finished;
    finished.add(kGoroutines);
    for (std::size_t i = 0; i < kGoroutines; ++i) {
      go([&] {
        const std::array<char, kStackBytes> frame{};
        keep(frame.data());
        ++started;
        while (!released) yield();
        keep(frame.data());
        finished.done();
      });
    }
    while (started < kGoroutines) yield();
    // A cycle that the heap asks for goes on beside the program, and this goroutine yields in it.
    while (gc::statistics().collections == 0) {
      churn(200, 8 * kKiB);
      yield();
    }
    EXPECT_GE(gc::statistics().goal_bytes, kGoroutines * kStackBytes);
    released = true;
    finished.wait();
  });
}

TEST_P(Pacing, DoesNotCountWhatPassesThroughAChannelDuringMarking) {
  run([] {
    using Parcel = std::array<Link*, 512>;
    const Chan<Parcel> channel(1);
    const auto* ballast = make_ballast(2 * kMiB);
    const double roots = measure_roots();
    while (gc::statistics().collections == 0) {
      churn(200, 200);
      // Some MiB for each step of marking.
      for (int i = 0; i < 8 && gc::snapshot_is_open(); ++i) {
        channel.send(Parcel{});
        keep(channel.recv()->front());
      }
    }
    EXPECT_LT(static_cast<double>(gc::statistics().goal_bytes), 5 * kMiB + roots);
    keep(ballast);
  });
}

STW_TEST_SUITE(ManyAllocators, .policies = {"prologue"}, .procs = {64},
               .collectors = kFreeingCollectors);

// On a small machine, the one that finds a collection due is often off its CPU for long.
TEST_P(ManyAllocators, KeepTheHeapNearItsGoal) {
  config.wait_for_goroutines = true;
  std::atomic<int> started{0};
  const Result result = run([&] {
    for (int i = 0; i < 64; ++i) {
      go([&] {
        ++started;
        while (started < 64) yield();
        for (int objects = 0; objects < (kThreadSanitizer ? 500 : 5000); ++objects) {
          keep(gc::make_array<char>(1000));
        }
      });
    }
  });
  ASSERT_FALSE(result.stops.empty());
  for (const StopRecord& stop : result.stops) EXPECT_LT(stop.work.heap_bytes, 16 * kMiB);
}

STW_TEST_SUITE(Holdouts, .policies = {"prologue"}, .procs = {2}, .collectors = kFreeingCollectors);

TEST_P(Holdouts, PutCollectionOffUntilTheHeapHasGrownFurther) {
  config.deadline = 5ms;
  const Result result = run([] {
    std::atomic<int> stage{0};
    go([&] {
      // Built-ins, so that the loop has no call even without optimisation.
      auto* word = reinterpret_cast<int*>(&stage);
      __atomic_store_n(word, 1, __ATOMIC_SEQ_CST);
      while (__atomic_load_n(word, __ATOMIC_SEQ_CST) == 1) {
      }
      stage = 3;
    });
    while (stage == 0) {
    }
    churn(200, 16 * kMiB);
    EXPECT_FALSE(gc::collect());
    EXPECT_EQ(gc::statistics().collections, 0U);
    stage = 2;
    while (stage != 3) yield();
    while (gc::statistics().collections == 0) churn(200, kMiB);
  });
  // From 4 MiB to 16 by quarters. After the forced one, a busy machine may time out any number.
  const auto forced = std::ranges::find(result.stops, StopReason::kForced, &StopRecord::reason);
  EXPECT_GE(forced - result.stops.begin(), 6);
  EXPECT_LE(forced - result.stops.begin(), 9);
}

STW_TEST_SUITE(HeapLimit, .policies = {"adaptive"}, .procs = {1, 8},
               .collectors = kFreeingCollectors);

TEST_P(HeapLimit, IsNotReachedByGarbage) {
  config.heap_limit = 8 * kMiB;
  run([] {
    const auto* ballast = make_ballast(6 * kMiB);
    WaitGroup churners;
    churners.add(4);
    for (const std::size_t bytes : {24UL, 500UL, 9000UL, 40 * kKiB}) {
      go([&, bytes] {
        churn(bytes, 8 * kMiB);
        churners.done();
      });
    }
    churners.wait();
    keep(ballast);
  });
}

TEST_P(HeapLimit, IsNotReachedByTheGarbageOfOthers) {
  config.heap_limit = 8 * kMiB;
  run([] {
    const auto* ballast = make_ballast(2 * kMiB);
    std::atomic<bool> released{false};
    WaitGroup churners;
    churners.add(4);
    for (int i = 0; i < 4; ++i) {
      go([&] {
        while (!released) keep(gc::make_array<char>(1000));
        churners.done();
      });
    }
    while (gc::statistics().collections < 3) yield();
    // The others use up the difference as soon as each collection ends.
    EXPECT_NO_THROW(keep(gc::make_array<char>(6 * kMiB - 384 * kKiB)));
    released = true;
    churners.wait();
    keep(ballast);
  });
}

TEST_P(HeapLimit, ThrowsOnceCollectingMakesNoRoomAndThenRecovers) {
  config.heap_limit = 8 * kMiB;
  run([] {
    constexpr std::size_t kMost = 16 * kKiB;
    auto* kept = gc::make_array<gc::Ptr<unsigned char>>(kMost);
    std::size_t count = 0;
    EXPECT_THROW(
        for (; count < kMost; ++count) {
          kept[count] = make_filled(kKiB, 3);
          churn(kKiB, kKiB);
        },
        std::bad_alloc);
    EXPECT_NEAR(static_cast<double>(count * kKiB), 8 * kMiB, kMiB);
    EXPECT_TRUE(is_filled(kept[0], kKiB, 3));
    std::fill_n(kept, count, nullptr);
    keep(gc::make_array<char>(6 * kMiB));
    EXPECT_THROW(gc::make_array<char>(std::size_t{1} << 60), std::bad_alloc);
  });
}

TEST_P(HeapLimit, FailsTheRunWithTheReason) {
  config.heap_limit = 8 * kMiB;
  const Result result = run_to_failure([] { keep(make_list(kMiB)); });
  EXPECT_NE(result.error.find("heap limit of 8388608"), std::string::npos) << result.error;
}

STW_TEST_SUITE(Control, .policies = {"adaptive"}, .procs = {2}, .collectors = {"none"});

TEST_P(Control, StopsTheWorldFreesNothingAndEndsAtTheLimit) {
  config.heap_limit = 20 * kMiB;
  const Result result = run([] {
    churn(100, kMiB);
    EXPECT_GE(live_after_collecting(), kMiB);
    churn(100, 40 * kMiB);
    ADD_FAILURE() << "the run went on past the limit";
  });
  EXPECT_EQ(result.ended_by, EndedBy::kHeapLimit);
  // The forced one, and then at 4, 8 and 16 MiB.
  EXPECT_GE(result.stops.size(), 4U);
}

}  // namespace
}  // namespace stw::test
