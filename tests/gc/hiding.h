// A fixture for tests that try to hide a live object from a collector that marks beside the
// program.
#pragma once

#include <array>
#include <utility>

#include "tests/gc/heap_test.h"

namespace stw::test {

inline bool marking() { return __atomic_load_n(&detail::stw_marking, __ATOMIC_RELAXED); }

inline void allocate_until_marking_is(bool wanted) {
  while (marking() != wanted) keep(gc::make<long>());
}

// With one P and no time slices, nothing marks unless the test allocates. So each `take` runs
// after the first stop and before the marker has come to the place that it empties.
class Hiding : public RuntimeTest {
 protected:
  Hiding() { config.verify_heap = true; }

  template <class Put, class Take>
  static void hide_from_marker(Put put, Take take) {
    on_other_stack([&] {
      for (std::size_t i = 0; i < kLists; ++i) put(i, make_list(10));
    });
    allocate_until_marking_is(true);
    // This stack has been scanned, so the marker will not look here.
    std::array<Link*, kLists> hidden;
    for (std::size_t i = 0; i < kLists; ++i) hidden[i] = take(i);
    ASSERT_TRUE(marking());
    allocate_until_marking_is(false);
    for (const Link* list : hidden) EXPECT_TRUE(is_whole_list(list, 10));
  }

  static void hide_from_heap_slots() {
    auto* slots = gc::make_array<gc::Ptr<Link>>(kLists);
    hide_from_marker([=](std::size_t i, Link* list) { slots[i] = list; },
                     [=](std::size_t i) -> Link* { return std::exchange(slots[i], nullptr); });
  }

  static constexpr std::size_t kLists = 50;
};

}  // namespace stw::test
