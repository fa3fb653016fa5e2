#include "runtime/scheduler/run_queue.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace stw::rt {
namespace {

class RunQueues : public testing::Test {
 protected:
  void push_first(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) ASSERT_TRUE(queue.push(goroutines[i]));
  }

  std::vector<Goroutine> goroutines = std::vector<Goroutine>(20'000);
  RunQueue queue{};
  RunQueue::Half half{};
};

TEST_F(RunQueues, KeepTheirOrderAroundTheRing) {
  push_first(100);
  for (std::size_t i = 100; i < 1000; ++i) {
    ASSERT_TRUE(queue.push(goroutines[i]));
    ASSERT_EQ(queue.pop(), &goroutines[i - 100]);
  }
  EXPECT_EQ(queue.ring_size(), 100U);
}

TEST_F(RunQueues, RefuseAGoroutineOnlyWhenFull) {
  push_first(RunQueue::kCapacity);
  EXPECT_FALSE(queue.push(goroutines.back()));
  EXPECT_EQ(queue.pop(), &goroutines.front());
  EXPECT_TRUE(queue.push(goroutines.back()));
}

TEST_F(RunQueues, GiveAThiefTheOlderHalfRoundedUp) {
  EXPECT_EQ(queue.take_half(half), 0U);
  push_first(5);
  ASSERT_EQ(queue.take_half(half), 3U);
  for (std::size_t i = 0; i < 3; ++i) EXPECT_EQ(half[i], &goroutines[i]);
  EXPECT_EQ(queue.pop(), &goroutines[3]);
  EXPECT_EQ(queue.take_half(half), 1U);
  EXPECT_EQ(queue.pop(), nullptr);
}

TEST_F(RunQueues, HoldOneGoroutineInTheNextSlot) {
  EXPECT_EQ(queue.swap_next(goroutines[0]), nullptr);
  EXPECT_FALSE(queue.empty());
  EXPECT_EQ(queue.swap_next(goroutines[1]), &goroutines.front());
  EXPECT_FALSE(queue.take_next(&goroutines.front()));
  EXPECT_TRUE(queue.take_next(&goroutines[1]));
  EXPECT_TRUE(queue.empty());
}

TEST_F(RunQueues, HandEachGoroutineToOneTakerOnly) {
  std::vector<std::atomic<int>> times_taken(goroutines.size());
  const auto note = [&](const Goroutine* g) { ++times_taken[g - goroutines.data()]; };
  {
    const auto steal = [&](const std::stop_token& finished) {
      RunQueue::Half loot;
      while (!finished.stop_requested()) {
        for (const Goroutine* g : std::span(loot).first(queue.take_half(loot))) note(g);
      }
    };
    const std::jthread first_thief(steal);
    const std::jthread second_thief(steal);
    for (Goroutine& pushed : goroutines) {
      while (!queue.push(pushed)) {
        if (const Goroutine* g = queue.pop()) note(g);
      }
    }
    while (const Goroutine* g = queue.pop()) note(g);
  }
  for (const std::atomic<int>& times : times_taken) ASSERT_EQ(times, 1);
}

}  // namespace
}  // namespace stw::rt
