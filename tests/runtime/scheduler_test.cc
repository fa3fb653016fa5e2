#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

STW_TEST_SUITE(Scheduler, .policies = kNoneAndAdaptive);
// With no time slices, one P runs goroutines in an order that the queues alone decide.
class QueueOrder : public RuntimeTest {
 protected:
  QueueOrder() { config.time_slice = 60s; }
};
STW_INSTANTIATE(QueueOrder, .policies = {"none", "prologue"}, .procs = {1});
STW_TEST_SUITE(Stealing, .policies = {"none"}, .procs = {2, 8});
STW_TEST_SUITE(AtScale, .policies = {"adaptive"}, .procs = {2});

TEST_P(Scheduler, RunsEveryGoroutineOnce) {
  std::vector<std::uint64_t> ids(3000);  // more than the run queues of 8 Ps hold
  run([&] { in_parallel(std::ssize(ids), [&](long i) { ids[i] += goroutine_id(); }); });
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
  EXPECT_EQ(std::count(ids.begin(), ids.end(), 0), 0);
}

long count_leaves(int depth) {
  if (depth == 0) return 1;
  std::atomic<long> leaves = 0;
  in_parallel(5, [&](long) { leaves += count_leaves(depth - 1); });
  return leaves;
}

TEST_P(Scheduler, JoinsATreeOfGoroutines) {
  run([] { EXPECT_EQ(count_leaves(5), 3125); });
}

TEST_P(Scheduler, MovesAndDestroysClosures) {
  run([] {
    const auto shared = std::make_shared<int>(1);
    std::array<int, 100> large{};
    large.back() = 2;
    std::atomic<int> sum = 0;
    go([&sum, shared, large, owned = std::make_unique<int>(4)] {
      sum = *shared + large.back() + *owned;
    });
    await([&] { return shared.use_count() == 1; });
    EXPECT_EQ(sum, 7);
  });
}

TEST_P(Scheduler, FreezesLeftoverGoroutines) {
  static std::atomic<long> turns;
  run([] {
    go([] {
      for (;; yield()) ++turns;
    });
    await([] { return turns > 0; });
  });
  const long at_return = turns;
  std::this_thread::sleep_for(20ms);
  EXPECT_EQ(turns, at_return);
}

TEST_P(Scheduler, WaitsForGoroutinesWhenAsked) {
  config.wait_for_goroutines = true;
  std::atomic<bool> finished = false;
  const Result result = run([&] {
    go([&] {
      sleep(5ms);
      finished = true;
    });
  });
  EXPECT_TRUE(finished);
  EXPECT_EQ(result.ended_by, EndedBy::kFinished);
}

TEST_P(Scheduler, EndsAtTheDurationThoughAGoroutineNeverStops) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  config.duration = 30ms;
  config.deadline = 30ms;
  const Result result = stw::run(config, [] {
    for (volatile long i = 0;;) i = i + 1;
  });
  EXPECT_EQ(result.ended_by, EndedBy::kDuration);
}

TEST_P(Scheduler, SleepsNeverEndEarly) {
  run([] {
    in_parallel(500, [](long i) {
      const auto duration = 17us * (i * 7919 % 500);
      const auto start = Clock::now();
      sleep(duration);
      EXPECT_GE(Clock::now() - start, duration);
    });
  });
}

TEST_P(Scheduler, AShortSleepOvertakesAnEndlessOne) {
  static std::atomic<bool> woke;
  run([] {
    go([] {
      sleep(std::chrono::hours::max());
      woke = true;
    });
    for (const auto duration : {2ms, 0ms, -1ms, 2ms}) sleep(duration);
  });
  EXPECT_FALSE(woke);
}

TEST_P(Scheduler, TimersFireWhileEveryPIsKeptBusy) {
  run([] {
    std::atomic<bool> woke = false;
    in_parallel(2 * procs() + 1, [&](long i) {
      if (i == 0) {
        sleep(2ms);
        woke = true;
      }
      while (!woke) yield();
    });
  });
}

TEST_P(Scheduler, BlockedSyscallsLoseTheirPs) {
  run([] {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    // More readers than Ps: all can be in the kernel at once only if their Ps were handed on.
    const long readers = procs() + 2;
    std::atomic<long> entered = 0;
    in_parallel(readers + 1, [&](long i) {
      if (i == readers) {
        await([&] { return entered == readers; });
        EXPECT_EQ(write(ends[1], std::string(readers, 'x').data(), readers), readers);
        return;
      }
      char byte = 0;
      EXPECT_EQ(blocking([&] { return ++entered, read(ends[0], &byte, 1); }), 1);
      EXPECT_EQ(byte, 'x');
    });
  });
}

TEST_P(Scheduler, BlockingPassesOnResultsErrnoAndExceptions) {
  run([] {
    in_parallel(16, [](long i) {
      EXPECT_EQ(*blocking([i] { return std::make_unique<long>(i); }), i);
      EXPECT_EQ(&blocking([&]() -> long& { return i; }), &i);
      EXPECT_EQ(blocking([] { return usleep(2000), close(-1); }), -1);
      EXPECT_EQ(int{errno}, EBADF);
      EXPECT_THROW(blocking([] { throw std::out_of_range("inside"); }), std::out_of_range);
      yield();
    });
  });
}

TEST_P(QueueOrder, TheNewestGoroutineRunsNextOnlyWhereSlicesEnd) {
  std::vector<long> order;
  run([&] { in_parallel(5, [&](long i) { order.push_back(i); }); });
  EXPECT_EQ(order, policy_is({"none"}) ? (std::vector<long>{0, 1, 2, 3, 4})
                                       : (std::vector<long>{4, 0, 1, 2, 3}));
}

TEST_P(Scheduler, APairThatWakeEachOtherStarveNobody) {
  run([] {
    const Chan<int> ping;
    const Chan<int> pong;
    go([=] {
      for (;; pong.recv()) ping.send(1);
    });
    go([=] {
      for (;; pong.send(1)) ping.recv();
    });
    for (int tick = 0; tick < 3; ++tick) sleep(100us);
  });
}

TEST_P(QueueOrder, YieldingGoroutinesTakeTurns) {
  std::array<long, 3> turns{};
  run([&] {
    in_parallel(3, [&](long i) {
      for (; turns[i] < 1000; ++turns[i]) {
        // As in Go, the look at the global queue on every 61st tick lets one overtake another.
        EXPECT_LT(turns[i] - *std::min_element(turns.begin(), turns.end()), 100);
        yield();
      }
    });
  });
}

TEST_P(QueueOrder, TheGlobalQueueIsServedEvery61Ticks) {
  run([] {
    long ran = 0;
    WaitGroup group;
    group.add(200);
    for (int i = 0; i < 200; ++i) {
      go([&] {
        ++ran;
        group.done();
      });
    }
    yield();
    EXPECT_LE(ran, 62);
    group.wait();
  });
}

TEST_P(Stealing, IdlePsTakeWorkFromABusyOne) {
  std::vector<int> processors(config.procs);
  run([&] {
    // All start on one P and none gives its P up, so they meet only if the others steal.
    std::atomic<int> arrived = 0;
    in_parallel(procs(), [&](long i) {
      processors[i] = processor_id();
      for (++arrived; arrived < procs();) continue;
    });
  });
  EXPECT_EQ(std::ssize(std::set(processors.begin(), processors.end())), config.procs);
}

TEST_P(AtScale, ParksAndWakesAHundredThousandGoroutines) {
  STW_SKIP_UNDER(Thread, "it keeps state for some 8,000 fibers at most");
  // Past the kernel's default limit of 65,530 mappings.
  constexpr long kCount = 100'000;
  std::atomic<long> woken = 0;
  run([&] {
    WaitGroup all_parked;
    all_parked.add(kCount);
    in_parallel(kCount, [&](long) {
      all_parked.done();
      all_parked.wait();
      ++woken;
    });
  });
  EXPECT_EQ(woken, kCount);
}

TEST_P(AtScale, AnIdleRuntimeLetsItsThreadsSleep) {
  const auto sleeps = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
  };
  run([&] {
    sleep(50ms);
    const long before = sleeps();
    sleep(300ms);
    // A sysmon that never backed off would wake thousands of times.
    EXPECT_LT(sleeps() - before, 200);
  });
}

}  // namespace
}  // namespace stw::test
