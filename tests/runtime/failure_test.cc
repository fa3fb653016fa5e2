// Every way in which a run can go wrong ends with a message that says how.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

class Failure : public RuntimeTest {
 protected:
  // Runs `body` as the goroutine "culprit", and returns the message.
  std::string error_from(void (*body)()) {
    config.wait_for_goroutines = true;
    return run_to_failure([body] { go("culprit", body); }).error;
  }

  void expect_blame(void (*body)(), const std::string& reason) {
    const std::string error = error_from(body);
    EXPECT_TRUE(contains(error, "culprit"));
    EXPECT_TRUE(contains(error, reason));
  }
};
STW_INSTANTIATE(Failure, .policies = kNoneAndAdaptive, .procs = {1, 8});

class Misuse : public Failure {};
STW_INSTANTIATE(Misuse, .policies = {"adaptive"}, .procs = {2});

[[gnu::noipa]] void wait_for_nobody() {
  Chan<int>().recv();
  checked_call();
}

TEST_P(Failure, ADeadlockShowsEveryGoroutineWithItsStack) {
  const Result result = run_to_failure([] {
    go("listener", [] { wait_for_nobody(); });
    go("locker", [] {
      Mutex mutex;
      mutex.lock();
      mutex.lock();
    });
    sleep(1ms);
    WaitGroup never;
    never.add();
    never.wait();
  });
  for (const char* part :
       {"deadlock", "listener", "locker", "wait_for_nobody", "failure_test.cc"}) {
    EXPECT_TRUE(contains(result.error, part));
  }
}

TEST_P(Failure, ADeadlockIsSeenWhileStopsAreForced) {
  config.procs = 2;
  config.stops = kMaxStops;
  expect_blame(wait_for_nobody, "deadlock");
}

TEST_P(Failure, AnUncaughtExceptionNamesTheGoroutine) {
  expect_blame([] { throw std::runtime_error("out of cheese"); }, "out of cheese");
}

TEST_P(Failure, ASendOnAClosedChannelNamesTheGoroutine) {
  expect_blame(
      [] {
        Chan<int> channel(1);
        channel.close();
        channel.send(1);
      },
      "closed channel");
}

template <std::size_t kFrameBytes>
[[gnu::noipa]] void recurse(long depth) {
  volatile char frame[kFrameBytes];
  frame[0] = 1;
  if (depth >= 0) recurse<kFrameBytes>(depth + 1);
  frame[kFrameBytes - 1] = frame[0];
}

TEST_P(Failure, UnboundedRecursionNamesTheGoroutine) {
  STW_SKIP_UNDER(Thread, "its shadow stack ends at 65,000 frames");
  expect_blame([] { recurse<16>(0); }, "stack overflow");
}

TEST_P(Failure, AFrameLargerThanTheWholeStackIsAnOverflowToo) {
  config.stack_size = 1 << 20;
  expect_blame([] { recurse<3 << 20>(0); }, "stack overflow");
}

TEST_P(Failure, FailEndsTheRunThoughAnotherGoroutineNeverStops) {
  config.procs = 2;
  config.deadline = 50ms;
  static std::atomic<bool> entered;
  static std::atomic<bool> never;
  const Result result = run_to_failure([] {
    gc::collect();
    go([] { spin_until(entered, never); });
    while (!entered) continue;
    fail("the sum is wrong");
  });
  EXPECT_TRUE(contains(result.error, "the sum is wrong"));
  EXPECT_EQ(result.stops.size(), 1U) << "what was measured before is kept";
}

TEST_P(Misuse, ThrowingANonExceptionNamesTheGoroutine) {
  expect_blame([] { throw 42; }, "exception");
}

TEST_P(Misuse, UnlockingAFreeMutexNamesTheGoroutine) {
  expect_blame([] { Mutex().unlock(); }, "unlock");
}

TEST_P(Misuse, ParkingInsideBlockingIsRefused) {
  EXPECT_TRUE(contains(error_from([] { blocking([] { sleep(1ms); }); }), "blocking"));
}

TEST_P(Misuse, StartingAGoroutineFromAPlainThreadIsRefused) {
  const std::string error = error_from([] {
    std::thread([] { go([] {}); }).detach();
    sleep(1h);
  });
  EXPECT_TRUE(contains(error, "goroutine"));
}

void lower_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = value;
  ASSERT_EQ(setrlimit(resource, &limit), 0);
}

TEST_P(Misuse, RunningOutOfDescriptorsSaysSo) {
  STW_SKIP_UNDER(Address, "the check of dynamic types that runs with it needs a pipe");
  lower_limit(RLIMIT_NOFILE, 64);
  expect_blame(
      [] {
        for (std::vector<net::Socket> sockets;;) sockets.push_back(net::listen());
      },
      "Too many open files");
}

// Lets the address space grow by only so much more.
void limit_growth(rlim_t bytes) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  lower_limit(RLIMIT_AS, pages * getpagesize() + bytes);
}

TEST_P(Misuse, RunningOutOfMemoryForStacksSaysSo) {
  STW_SKIP_UNDER(Address, "it aborts when it cannot map memory of its own");
  STW_SKIP_UNDER(Thread, "it aborts when it cannot map memory of its own");
  const std::string error = error_from([] {
    limit_growth(256 << 20);
    for (;; yield()) go([] { sleep(1h); });
  });
  EXPECT_TRUE(contains(error, "memory"));
}

TEST_P(Misuse, RunningOutOfThreadsSaysSo) {
  STW_SKIP_UNDER(Address, "its leak check needs a thread at exit");
  // The limit on threads does not bind root.
  constexpr uid_t kNobody = 65534;
  if (geteuid() == 0 && setuid(kNobody) != 0) GTEST_SKIP() << "cannot give up being root";
  const std::string error = error_from([] {
    lower_limit(RLIMIT_NPROC, 1);
    for (int i = 0; i < 64; ++i) go([] { blocking(pause); });
  });
  EXPECT_TRUE(contains(error, "thread"));
}

TEST_P(Misuse, ABadConfigIsRefusedWithTheChoices) {
  const auto refusal = [&](void (*spoil)(Config&)) -> std::string {
    Config bad = config;
    spoil(bad);
    try {
      stw::run(bad, [] {});
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "accepted";
  };
  EXPECT_TRUE(contains(refusal([](Config& c) { c.preempt = "polite"; }), "prologue"));
  EXPECT_TRUE(contains(refusal([](Config& c) { c.gc = "magic"; }), "boehm"));
  EXPECT_TRUE(contains(refusal([](Config& c) { c.procs = kMaxProcs + 1; }), "1024"));
  EXPECT_TRUE(contains(refusal([](Config& c) { c.procs = 1, c.stops = 1; }), "2"));
  EXPECT_TRUE(contains(refusal([](Config& c) { c.deadline = -1s; }), "deadline"));
  EXPECT_TRUE(contains(refusal([](Config& c) { c.preempt = "loop"; }), "compiled"));
  run([] {});
  EXPECT_ANY_THROW(stw::run(config, [] {})) << "a process can run the runtime once";
}

}  // namespace
}  // namespace stw::test
