#include "runtime/scheduler/timer_heap.h"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <vector>

namespace stw::rt {
namespace {

struct Entry {
  void note_position(std::size_t new_position) const { *position = new_position; }

  Time until;
  std::size_t* position;
};

class TimerHeaps : public testing::Test {
 protected:
  static constexpr std::size_t kTimers = 500;

  TimerHeaps() { heap.use(room.data()); }

  std::vector<Entry> room = std::vector<Entry>(kTimers);
  std::vector<std::size_t> positions = std::vector<std::size_t>(kTimers);
  TimerHeap<Entry> heap;
};

TEST_F(TimerHeaps, HaveNoEarliestTimeWhenEmpty) {
  EXPECT_EQ(heap.earliest(), kNever);
  heap.add({Time(Duration(7)), positions.data()});
  EXPECT_EQ(heap.earliest(), Time(Duration(7)));
  heap.remove_earliest();
  EXPECT_EQ(heap.earliest(), kNever);
  EXPECT_EQ(positions.front(), 0U);
}

// Few distinct times, so that there are many ties.
TEST_F(TimerHeaps, AgreeWithASortedSetThroughAddsAndCancellations) {
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  std::multiset<Time> expected;
  for (int step = 0; step < 50'000; ++step) {
    std::size_t& position = positions[random() % kTimers];
    if (position == 0) {
      const Time until(Duration(random() % 300));
      heap.add({until, &position});
      expected.insert(until);
    } else {
      const Entry removed = heap.remove(position);
      ASSERT_EQ(removed.position, &position);
      ASSERT_EQ(position, 0U);
      expected.erase(expected.find(removed.until));
    }
    ASSERT_EQ(heap.earliest(), expected.empty() ? kNever : *expected.begin());
  }
  for (const Time until : expected) ASSERT_EQ(heap.remove_earliest().until, until);
  EXPECT_TRUE(heap.empty());
}

}  // namespace
}  // namespace stw::rt
