#include "lab/watch/blame.h"

#include <gtest/gtest.h>

namespace stw::lab {
namespace {

using namespace std::chrono_literals;
using watch::EventKind;

constexpr pid_t kCollector = 10;
constexpr pid_t kPrompt = 11;
constexpr pid_t kLate = 12;

TEST(WatchTimeline, GivesEachPhaseItsOwnTime) {
  Timeline timeline;
  const auto add = [&](EventKind kind, pid_t thread, std::int64_t at_ns,
                       watch::HeapState heap = {}) {
    timeline.add({.kind = kind, .thread = thread, .stop = 1, .at_ns = at_ns, .heap = heap});
  };
  add(EventKind::kPreparing, kCollector, 900);
  add(EventKind::kRequested, kCollector, 1000, {4096, 6});
  // A signal that was left over lets the thread through, before Boehm's own stops it.
  add(EventKind::kArrived, kLate, 1001);
  add(EventKind::kResumed, kLate, 1002);
  add(EventKind::kArrived, kLate, 1020);
  add(EventKind::kAsked, kLate, 1021);
  ASSERT_NE(timeline.waiting(), nullptr);
  add(EventKind::kStopped, kCollector, 1030);
  EXPECT_EQ(timeline.waiting(), nullptr);
  add(EventKind::kMarking, kCollector, 1040);
  add(EventKind::kMarked, kCollector, 1140);
  add(EventKind::kRestarting, kCollector, 1150);
  add(EventKind::kRestarted, kCollector, 1160);
  add(EventKind::kSweeping, kCollector, 1161);
  add(EventKind::kResumed, kLate, 1170);
  add(EventKind::kSwept, kCollector, 1200, {1024, 7});

  const rt::Time start(500ns);
  const StopStory story = timeline.take_settled(true).value();
  const StopRecord stop = record_of(story, start).value();
  EXPECT_EQ(stop.at_ns, 500);
  EXPECT_EQ(stop.ttsp_ns, 30);
  EXPECT_EQ(stop.stopped_ns, 120);
  EXPECT_EQ(stop.work.mark_ns, 100);
  EXPECT_EQ(stop.restart_ns, 20);
  EXPECT_EQ(stop.pause_ns, 170);
  EXPECT_EQ(stop.work.cycle, 7U);
  EXPECT_EQ(stop.work.heap_bytes, 4096U);
  EXPECT_EQ(stop.work.live_bytes, 1024U);
  EXPECT_EQ(stop.ps.at(1).arrived_ns, 20);
  const std::vector<Stall> stalls = stalls_of(story, start);
  ASSERT_EQ(stalls.size(), 2U);
  EXPECT_EQ(stalls[0].duration_ns, 100);
  EXPECT_EQ(stalls[1].at_ns, 661);
  EXPECT_EQ(stalls[1].duration_ns, 39);
}

TEST(WatchQueue, RefusesWhenFullAndKeepsItsOrderAcrossRounds) {
  const auto queue = std::make_unique<watch::EventQueue>();
  std::uint64_t pushed = 0;
  std::uint64_t in_order = 0;
  for (int round = 1; round <= 2; ++round) {
    while (queue->push({.kind = {}, .thread = 0, .stop = pushed, .at_ns = 0, .heap = {}})) ++pushed;
    queue->drain(false, [&](const watch::Event& event) { in_order += event.stop == in_order; });
    EXPECT_EQ(in_order, round * watch::EventQueue::kCapacity);
  }
}

// A stop of 1 ms, for all of which it waits for one thread.
class WatchBlame : public testing::Test {
 protected:
  WatchBlame() {
    story_.collector = kCollector;
    story_.steps[EventKind::kStopped] = story_.requested + 1ms;
    story_.threads[kCollector];
    story_.threads[kPrompt].arrived = 10us;
    late_.arrived = 990us;
    late_.clocked_at = 100us;
  }

  Holdout holdout() const { return blame(story_).value().holdout; }

  static StackCopy at_syscall() { return {{}, {}, true, false}; }

  StopStory story_;
  ThreadStory& late_ = story_.threads[kLate];
};

TEST_F(WatchBlame, AThreadThatRanMaskedPassedNoSafepoint) {
  late_.cpu_used = 800us;
  late_.looks = {{200us, false, true}};
  late_.samples = {{250us, false, {}}};
  late_.at_arrival = at_syscall();
  EXPECT_EQ(holdout().goroutine, kLate);
  EXPECT_EQ(holdout().cause, Cause::kNoSafepoint);
  EXPECT_EQ(blame(story_)->stretches.size(), 1U);
}

TEST_F(WatchBlame, WhereAThreadUnblocksTheSignalIsNeverBlamed) {
  late_.cpu_used = 800us;
  late_.at_arrival = at_syscall();
  EXPECT_EQ(holdout().cause, Cause::kUnknown);
  late_.looks = {{200us, false, true}, {989us, false, false}};
  EXPECT_EQ(holdout().cause, Cause::kUnknown);
}

TEST_F(WatchBlame, AThreadThatRanUnmaskedWasHeldByTheKernel) {
  late_.cpu_used = 800us;
  late_.looks = {{200us, false, false}};
  late_.at_arrival = at_syscall();
  EXPECT_EQ(holdout().cause, Cause::kForeignCode);
  late_.at_arrival = {{}, {}, false, true};
  EXPECT_EQ(holdout().cause, Cause::kPageFault);
  late_.at_arrival = StackCopy{};
  EXPECT_EQ(holdout().cause, Cause::kUnknown);
}

TEST_F(WatchBlame, AThreadWithoutACpuGetsNoLineEvenIfMasked) {
  late_.cpu_used = 20us;
  late_.looks = {{200us, false, true}};
  late_.samples = {{900us, false, {}}};
  EXPECT_EQ(holdout().cause, Cause::kOffCpu);
  EXPECT_TRUE(blame(story_)->stretches.empty());
}

TEST_F(WatchBlame, TimeBeforeTheClockWasReadIsNotHeldAgainstTheOs) {
  late_.clocked_at = 600us;
  late_.cpu_used = 380us;
  late_.looks = {{700us, false, false}};
  late_.at_arrival = {{}, {}, false, true};
  EXPECT_EQ(holdout().cause, Cause::kPageFault);
}

TEST_F(WatchBlame, SleepCountsOnlyBeforeTheArrival) {
  late_.looks = {{200us, true, true}};
  late_.samples = {{210us, true, {}}};
  EXPECT_EQ(holdout().cause, Cause::kBlocked);
  late_.looks[0].at = late_.samples[0].at = 995us;
  EXPECT_EQ(holdout().cause, Cause::kUnknown);
}

TEST_F(WatchBlame, TheCollectingThreadCanBeTheSlowOne) {
  late_.arrived = 20us;
  EXPECT_EQ(holdout().name, kStopperName);
  EXPECT_EQ(holdout().cause, Cause::kOffCpu);
}

TEST_F(WatchBlame, APromptStopNamesItsLastThreadAndNoCause) {
  story_.steps[EventKind::kStopped] = story_.requested + 30us;
  late_.arrived = 20us;
  EXPECT_EQ(holdout().goroutine, kLate);
  EXPECT_FALSE(holdout().cause);
}

}  // namespace
}  // namespace stw::lab
