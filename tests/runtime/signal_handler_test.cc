// The program's own signal handlers work beside the runtime's.
#include <sys/mman.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>

#include "tests/runtime/foreign_library.h"
#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

constexpr std::size_t kPage = 4096;

std::atomic<int> handled;

char* forbidden_page() {
  return static_cast<char*>(mmap(nullptr, kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void commit_page(int, siginfo_t* info, void*) {
  ++handled;
  mprotect(info->si_addr, kPage, PROT_READ | PROT_WRITE);
}

void touch_new_page() { *static_cast<volatile char*>(forbidden_page()) = 1; }

// Needs a page poll's fault, or the runtime's own signal.
void stop_a_call_free_loop() {
  std::atomic<bool> entered = false;
  std::atomic<bool> done = false;
  in_parallel(2, [&](long id) {
    if (id == 0) return spin_until(entered, done);
    await([&] { return entered.load(); });
    gc::collect();
    done = true;
  });
}

class ProgramHandlers : public RuntimeTest {
 protected:
  void expect_no_time_out(const std::function<void()>& main) {
    const Result result = run(main);
    ASSERT_FALSE(result.stops.empty());
    for (const StopRecord& stop : result.stops) EXPECT_FALSE(stop.timed_out);
  }
};
STW_INSTANTIATE(ProgramHandlers, .policies = {"page", "hotspot", "adaptive"}, .procs = {2},
                .collectors = {"parallel"});

TEST_P(ProgramHandlers, FromBeforeTheRunGetTheirFaults) {
  foreign::install_handler(SIGSEGV, commit_page);
  expect_no_time_out([] {
    touch_new_page();
    stop_a_call_free_loop();
    touch_new_page();
  });
  EXPECT_EQ(handled, 2);
}

TEST_P(ProgramHandlers, FromDuringTheRunDoNotReplaceOurs) {
  expect_no_time_out([] {
    // ThreadSanitizer keeps a library's calls from us.
    if (kThreadSanitizer) {
      struct sigaction action{};
      action.sa_sigaction = commit_page;
      action.sa_flags = SA_SIGINFO;
      sigaction(SIGSEGV, &action, nullptr);
    } else {
      foreign::install_handler(SIGSEGV, commit_page);
    }
    EXPECT_EQ(std::signal(SIGURG, [](int) { handled += 10; }), SIG_DFL);
    stop_a_call_free_loop();
    touch_new_page();
    blocking([] { raise(SIGURG); });

    struct sigaction seen{};
    sigaction(SIGSEGV, nullptr, &seen);
    EXPECT_EQ(seen.sa_sigaction, commit_page);
  });
  // Under ThreadSanitizer, requests are sent twice over.
  EXPECT_TRUE(handled == 11 || (kThreadSanitizer && handled % 10 == 1)) << handled;
}

TEST_P(ProgramHandlers, MayLeaveByALongJump) {
  STW_SKIP_UNDER(Thread, "it does not follow a jump out of a handler on another stack");
  static sigjmp_buf landing;
  std::signal(SIGSEGV, [](int) { siglongjmp(landing, 1); });
  config.time_slice = 100us;
  expect_no_time_out([] {
    if (sigsetjmp(landing, 1) == 0) {
      touch_new_page();
      ADD_FAILURE() << "the store went through";
    }
    stop_a_call_free_loop();
  });
}

struct Node {
  gc::Ptr<Node> next;
  long value;
};

std::atomic<bool> in_handler;
std::atomic<bool> may_leave;

// Keeps a list in its frame alone while `interrupt` runs a handler, and another goroutine collects.
void collect_during(void (*interrupt)(), void (*collect)()) {
  in_parallel(2, [&](long id) {
    if (id == 1) {
      await([] { return in_handler.load(); });
      collect();
      may_leave = true;
      return;
    }
    Node* list = nullptr;
    for (int i = 0; i < 100; ++i) list = gc::make<Node>(list, 1);
    interrupt();
    await([] { return may_leave.load(); });
    long sum = 0;
    for (const Node* node = list; node != nullptr && sum < 200; node = node->next)
      sum += node->value;
    EXPECT_EQ(sum, 100);
  });
}

void collect_and_reuse() {
  gc::collect();
  for (int i = 0; i < 5000; ++i) gc::make<Node>(nullptr, 0);
}

TEST_P(ProgramHandlers, ThatAskForTheAlternateStackCanBeStopped) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  expect_no_time_out([] {
    foreign::install_handler(SIGPROF, [](int, siginfo_t*, void*) {
      in_handler = true;
      while (!may_leave) checked_call();
    });
    collect_during([] { raise(SIGPROF); }, collect_and_reuse);
  });
}

TEST_P(ProgramHandlers, OfFaultsHoldUpAStopAndLoseNoRoots) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  expect_no_time_out([] {
    foreign::install_handler(SIGSEGV, [](int signal, siginfo_t* info, void* context) {
      in_handler = true;
      while (!detail::stop_requested()) checked_call();
      for (const auto end = Clock::now() + 2ms; Clock::now() < end;) checked_call();
      commit_page(signal, info, context);
    });
    collect_during(touch_new_page, collect_and_reuse);
  });
}

STW_TEST_SUITE(CheckedHandler, .policies = {"prologue", "page", "hotspot", "adaptive"},
               .procs = {1});

TEST_P(CheckedHandler, IsNotSwitchedAwayFrom) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  config.time_slice = 100us;
  static std::atomic<bool> other_ran;
  static std::atomic<bool> ran_during_handler;
  std::signal(SIGUSR1, [](int) {
    const bool before = other_ran;
    for (const auto end = Clock::now() + 10ms; Clock::now() < end;) checked_call();
    ran_during_handler = other_ran && !before;
  });
  run([] {
    go([] { other_ran = true; });
    raise(SIGUSR1);
    call_until(other_ran);
  });
  EXPECT_FALSE(ran_during_handler);
}

}  // namespace
}  // namespace stw::test
