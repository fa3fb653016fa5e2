// Code that takes its thread for granted stays right, since its goroutine keeps that thread.
#include <dlfcn.h>

#include <cfenv>
#include <thread>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

thread_local long owner;

// Each of these would move most goroutines to another thread.
void wander() {
  for (int round = 0; round < 10; ++round) {
    yield();
    sleep(20us);
    blocking([] { usleep(50); });
    for (int call = 0; call < 1000; ++call) checked_call();
  }
}

class ThreadTies : public RuntimeTest {
 protected:
  ThreadTies() {
    config.time_slice = 50us;
    config.torture = true;
  }

  void in_many(void (*check)(long id)) {
    run([check] { in_parallel(8, check); });
  }
};
STW_INSTANTIATE(ThreadTies, .policies = {"prologue", "adaptive"}, .procs = {2});

TEST_P(ThreadTies, AThreadLocalIsTheGoroutinesOwn) {
  in_many([](long id) {
    owner = id;
    wander();
    EXPECT_EQ(owner, id);
  });
}

[[gnu::noipa]] std::thread::id current_thread() { return std::this_thread::get_id(); }

TEST_P(ThreadTies, TheThreadsIdStaysTheSame) {
  in_many([](long) {
    const std::thread::id before = current_thread();
    wander();
    EXPECT_EQ(current_thread(), before);
  });
}

TEST_P(ThreadTies, WhoeverEntersTheLoaderKeepsItsThread) {
  in_many([](long) {
    const long before = thread_number();
    EXPECT_NE(dlopen(nullptr, RTLD_NOW), nullptr);
    wander();
    EXPECT_EQ(thread_number(), before);
  });
}

TEST_P(ThreadTies, AReferenceToErrnoStaysGood) {
  STW_SKIP_UNDER(Address, "the plug-in cannot tell its use of the address from the program's");
  STW_SKIP_UNDER(Thread, "the plug-in cannot tell its use of the address from the program's");
  in_many([](long id) {
    int& error = errno;
    for (int round = 0; round < 50; ++round) {
      error = static_cast<int>(1000 + id);
      yield();
      ASSERT_EQ(error, 1000 + id);
    }
  });
}

TEST_P(ThreadTies, PlainUseOfErrnoTiesNothing) {
  const Result result = run([] {
    in_parallel(100, [](long) {
      errno = EDOM;
      sleep(1ms);
      EXPECT_EQ(int{errno}, EDOM);
    });
  });
  EXPECT_LT(result.metrics.at("threads"), 50);
}

[[gnu::noipa]] long low_bits(long value) { return value & 7; }

TEST_P(ThreadTies, OpenMpGivesRightSums) {
  STW_SKIP_UNDER(Thread, "it does not see how libgomp orders its threads");
  in_many([](long) {
    long sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (long i = 0; i < 800'000; ++i) sum += low_bits(i);
    EXPECT_EQ(sum, 2'800'000);
  });
}

TEST_P(ThreadTies, GoroutinesStartWithTheFloatingPointModesOfMain) {
  std::fesetround(FE_UPWARD);
  in_many([](long) {
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    const volatile double tiny = 1e-30;
    EXPECT_GT(1 + tiny, 1);
  });
}

}  // namespace
}  // namespace stw::test
