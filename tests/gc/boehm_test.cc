// What is particular to running Boehm GC under our scheduler.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

// Under this policy sysmon goes on handing Ps to new threads during a stop.
STW_TEST_SUITE(Boehm, .policies = {"sysmon"}, .procs = {4}, .collectors = {"boehm"});

// The runtime's threads inherit the mask, so Boehm would wait for ever for one that it signalled.
TEST_P(Boehm, SignalsNoThreadThatStartsDuringCollections) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  run([] {
    constexpr int kThreads = 200;
    std::atomic<int> blocked{0};
    std::array<int, 2> pipe_ends;
    ASSERT_EQ(pipe(pipe_ends.data()), 0);
    for (int i = 0; i < kThreads; ++i) {
      go([&blocked, never_written = pipe_ends[0]] {
        blocking([&] {
          ++blocked;
          char byte;
          EXPECT_EQ(read(never_written, &byte, 1), 0);
        });
      });
    }
    while (blocked < kThreads) EXPECT_TRUE(gc::collect());
    close(pipe_ends[1]);
  });
}

TEST_P(Boehm, LeavesTheProgramItsSignalsAndItsEnvironment) {
  static std::atomic<int> handled{0};
  for (const int number : {SIGPWR, SIGXCPU}) std::signal(number, [](int) { ++handled; });
  setenv("GC_DONT_GC", "1", 1);
  run([] {
    for (const int number : {SIGPWR, SIGXCPU}) blocking([number] { raise(number); });
    churn(1000, 40 * kMiB);
    EXPECT_LT(gc::statistics().footprint_bytes, 20 * kMiB);
  });
  EXPECT_EQ(handled, 2);
  EXPECT_STREQ(getenv("GC_DONT_GC"), "1");
}

}  // namespace
}  // namespace stw::test
