// A crash says where it happened, and the process still dies of its signal.
#include <sys/mman.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

class CrashReportDeathTest : public RuntimeTest {
 protected:
  void SetUp() override {
    STW_SKIP_UNDER(Address, "it turns the fault into a report of its own");
    STW_SKIP_UNDER(Thread, "it turns the fault into a report of its own");
  }

  void expect_crash(void (*body)(), int signal, const std::string& report) {
    config.wait_for_goroutines = true;
    const auto crash = [&] {
      const rlimit no_core{};
      setrlimit(RLIMIT_CORE, &no_core);
      stw::run(config, [body] { go("culprit", body); });
    };
    EXPECT_EXIT(crash(), testing::KilledBySignal(signal), report);
  }

  static std::string at_line(int line) {
    return "\nat [^\n]*crash_test.cc:" + std::to_string(line) + "\n";
  }
};
STW_INSTANTIATE(CrashReportDeathTest, .policies = {"adaptive"}, .procs = {2},
                .collectors = {"parallel"});

constexpr int kLoadLine = __LINE__ + 1;
[[gnu::noipa]] long load(const long* address) { return *address; }

[[gnu::noipa]] void load_from_null() {
  load(nullptr);
  checked_call();
}

TEST_P(CrashReportDeathTest, OfASegmentationFault) {
  expect_crash(load_from_null, SIGSEGV,
               "segmentation fault in goroutine [0-9]+ \"culprit\"" + at_line(kLoadLine) +
                   "the address is 0x0\n    .*load_from_null");
}

struct Node {
  gc::Ptr<Node> next;
  long value;
};

constexpr int kFollowLine = __LINE__ + 2;
[[gnu::noipa]] long second_value(const Node* first) {
  return first->next->value + first->value * first->next->next->value;
}

// No collector can see the pointers, and only a stale word could keep one of them alive.
void use_freed_objects() {
  static std::array<std::uintptr_t, 16> hidden;
  for (std::uintptr_t& word : hidden) word = ~reinterpret_cast<std::uintptr_t>(gc::make<Node>());
  gc::collect();
  second_value(reinterpret_cast<const Node*>(~hidden[hidden.size() / 2]));
}

TEST_P(CrashReportDeathTest, OfAnAddressFromAPoisonedObject) {
  config.verify_heap = true;
  expect_crash(use_freed_objects, SIGSEGV,
               at_line(kFollowLine) + ".*the address came from a freed object");
}

TEST_P(CrashReportDeathTest, OfAnAddressFromAFreedObject) {
  expect_crash(use_freed_objects, SIGSEGV, at_line(kFollowLine) + ".*from a freed object");
}

TEST_P(CrashReportDeathTest, OnAPlainThread) {
  expect_crash([] { std::thread(load_from_null).join(); }, SIGSEGV,
               "outside the runtime" + at_line(kLoadLine) + ".*load_from_null");
}

TEST_P(CrashReportDeathTest, OfABusError) {
  const auto read_past_the_end = [] {
    load(static_cast<long*>(
        mmap(nullptr, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0)));
  };
  expect_crash(read_past_the_end, SIGBUS, "bus error.*" + at_line(kLoadLine));
}

constexpr int kDivideLine = __LINE__ + 1;
[[gnu::noipa]] int divide(int a, int b) { return a / b; }

TEST_P(CrashReportDeathTest, OfADivisionByZero) {
  expect_crash([] { divide(1, 0); }, SIGFPE, at_line(kDivideLine));
}

TEST_P(CrashReportDeathTest, OfAnIllegalInstruction) {
  expect_crash([] { __builtin_trap(); }, SIGILL, at_line(__LINE__));
}

TEST_P(CrashReportDeathTest, OfAnAbortInsideMalloc) {
  constexpr int kLine = __LINE__ + 5;
  const auto free_twice = [] {
    void* volatile block = std::malloc(2000);  // too large for the cache that needs no lock
    [[maybe_unused]] void* volatile neighbour = std::malloc(2000);
    std::free(block);
    std::free(block);  // NOLINT(clang-analyzer-unix.Malloc)
    checked_call();
  };
  expect_crash(free_twice, SIGABRT, "abort in .*" + at_line(kLine));
}

TEST_P(CrashReportDeathTest, OfACallThroughANullPointer) {
  constexpr int kLine = __LINE__ + 3;
  const auto call_nothing = [] {
    void (*volatile nothing)() = nullptr;
    nothing();  // NOLINT(clang-analyzer-core.CallAndMessage)
    checked_call();
  };
  expect_crash(call_nothing, SIGSEGV, at_line(kLine));
}

TEST_P(CrashReportDeathTest, AfterTheProgramsHandlerHasGivenUp) {
  std::signal(SIGSEGV, [](int signal) { std::signal(signal, SIG_DFL); });
  expect_crash(load_from_null, SIGSEGV, at_line(kLoadLine));
}

TEST_P(CrashReportDeathTest, IsFinishedThoughTheRunEndsMeanwhile) {
  const auto crash_and_end = [] {
    static std::atomic<bool> faulted;
    std::signal(SIGSEGV, [](int signal) {
      std::signal(signal, SIG_DFL);
      faulted = true;
    });
    go([] {
      await([] { return faulted.load(); });
      sleep(1ms);
      fail("the run is over");
    });
    load_from_null();
  };
  expect_crash(crash_and_end, SIGSEGV, at_line(kLoadLine));
}

}  // namespace
}  // namespace stw::test
