// What goroutines that have ended leave behind, and stacks that have no guard page.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stwlab/runtime/collector_support.h>
#include <stwlab/runtime/memory.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <functional>

#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

constexpr const char* kTooManyFibers = "it allows only some 8,000 stacks, and each is slow";

// Goroutines that each have a stack, and wait to be dismissed.
class Crowd {
 public:
  explicit Crowd(std::size_t size) : pages_(size) {
    gate_.add();
    arrived_.add(static_cast<long>(size));
    left_.add(static_cast<long>(size));
    for (std::uintptr_t& page : pages_) {
      go([this, &page] {
        page = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) & -rt::kPageBytes;
        arrived_.done();
        gate_.wait();
        left_.done();
      });
    }
    arrived_.wait();
  }

  void dismiss() {
    gate_.done();
    left_.wait();
  }

  std::size_t resident_stacks() const {
    return std::ranges::count_if(pages_, [](std::uintptr_t page) {
      unsigned char resident = 0;
      return mincore(reinterpret_cast<void*>(page), 1, &resident) == 0 && (resident & 1) != 0;
    });
  }

 private:
  std::vector<std::uintptr_t> pages_;
  WaitGroup arrived_;
  WaitGroup gate_;
  WaitGroup left_;
};

std::size_t slots_to_scan() {
  std::size_t slots = 0;
  const auto count = [&](const rt::WorldStop&) { slots = rt::goroutine_slots(); };
  while (rt::stop_the_world({}, count) != rt::StopOutcome::kDone) yield();
  return slots;
}

STW_TEST_SUITE(Burst, .policies = {"adaptive"}, .procs = {2}, .collectors = {"parallel"});

TEST_P(Burst, LeavesNothingToScanAndGivesItsStacksBack) {
  STW_SKIP_UNDER(Thread, kTooManyFibers);
  run([] {
    constexpr std::size_t kSize = 5000;
    // The second round runs on the stacks that the first gave back.
    for (int round = 0; round < 2; ++round) {
      Crowd crowd(kSize);
      EXPECT_GE(slots_to_scan(), kSize);
      EXPECT_EQ(crowd.resident_stacks(), kSize);
      crowd.dismiss();
      while (crowd.resident_stacks() > 256) sleep(10ms);
      EXPECT_LE(slots_to_scan(), 256U);
    }
  });
}

STW_TEST_SUITE(Turnover, .policies = {"adaptive"}, .procs = {2}, .collectors = {"concurrent"});

// Slots change places in the table while the marker is working through it.
TEST_P(Turnover, HidesNoGoroutineFromTheMarker) {
  config.verify_heap = true;
  run([] {
    WaitGroup gate;
    WaitGroup keepers;
    gate.add();
    while (gc::statistics().collections < 20) {
      Crowd crowd(kThreadSanitizer ? 70 : 200);
      keepers.add();
      go([&] {
        const Link* list = make_list(10);
        gate.wait();
        EXPECT_TRUE(is_whole_list(list, 10));
        keepers.done();
      });
      keepers.add();
      go([&] {
        gc::collect();
        keepers.done();
      });
      yield();
      crowd.dismiss();
    }
    gate.done();
    keepers.wait();
  });
}

// Makes the kernel refuse MADV_GUARD_INSTALL in this process, as it does before Linux 6.13.
void refuse_guard_regions() {
  constexpr unsigned kGuardInstall = 102;
  std::array<sock_filter, 6> filter{{
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 3, SYS_madvise},
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, args[2])},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, kGuardInstall},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EINVAL},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
  }};
  const sock_fprog program{filter.size(), filter.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

// As a library's code would, with no check.
[[gnu::noipa, gnu::no_sanitize_address]] STW_UNCHECKED void use_stack(std::size_t kib) {
  volatile char frame[kKiB];
  frame[0] = 1;
  if (kib > 1) use_stack(kib - 1);
  frame[1] = frame[0];
}

class OldKernel : public RuntimeTest {
 protected:
  void SetUp() override {
    STW_SKIP_UNDER(Thread, kTooManyFibers);
    refuse_guard_regions();
    config.stack_size = 256 * kKiB;
  }

  // The crowd takes every stack that has a real guard page, and is the neighbour.
  static std::function<void()> beside_crowd(std::size_t kib, void (*afterwards)()) {
    return [=] {
      Crowd crowd(8200);
      WaitGroup ended;
      ended.add();
      go("deep", [&] {
        use_stack(kib);
        afterwards();
        ended.done();
      });
      ended.wait();
      crowd.dismiss();
    };
  }

  void expect_overflow(std::size_t kib, void (*afterwards)()) {
    STW_SKIP_UNDER(Address, "its leak check takes minutes over so many frozen stacks");
    const Result result = run_to_failure(beside_crowd(kib, afterwards));
    EXPECT_NE(result.error.find("stack overflow in goroutine"), std::string::npos) << result.error;
    EXPECT_NE(result.error.find("\"deep\""), std::string::npos) << result.error;
  }
};
STW_INSTANTIATE(OldKernel, .policies = {"none"}, .procs = {1});

TEST_P(OldKernel, AllowsAStackToBeUsedToItsEnd) {
  run(beside_crowd(230, [] { sleep(1ms); }));
}

TEST_P(OldKernel, ReportsAnOverflowWhenTheGoroutineEnds) {
  expect_overflow(300, [] {});
}

TEST_P(OldKernel, ReportsAnOverflowWhenTheGoroutineParks) {
  expect_overflow(300, [] { sleep(1h); });
}

TEST_P(OldKernel, ReportsAnOverflowWhenTheRunEnds) {
  expect_overflow(300, [] { rt::end_run(EndedBy::kFinished); });
}

TEST_P(OldKernel, ReportsEndlessRecursion) {
  expect_overflow(SIZE_MAX, [] {});
}

}  // namespace
}  // namespace stw::test
