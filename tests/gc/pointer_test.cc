// Ptr<T> and Root<T> as values.
#include <array>
#include <memory>
#include <thread>

#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

TEST(Ptr, ActsAsAPlainPointerToAnyAddress) {
  struct Base {
    int value = 0;
  };
  struct Derived : Base {};
  std::array<Derived, 3> items{{{{1}}, {{2}}, {{3}}}};

  gc::Ptr<Derived> pointer;
  EXPECT_FALSE(pointer);
  pointer = items.data();
  EXPECT_EQ(pointer[2].value, 3);
  EXPECT_EQ((pointer++)->value, 1);
  EXPECT_EQ((*++pointer).value, 3);
  pointer -= 1;
  EXPECT_EQ(pointer - items.data(), 1);

  const gc::Ptr<const Base> base = pointer;
  const gc::Ptr<void> erased = pointer;
  EXPECT_EQ(base->value, 2);
  EXPECT_TRUE(erased == &items[1]);

  Derived* expected = nullptr;
  EXPECT_FALSE(pointer.compare_exchange(expected, nullptr));
  EXPECT_EQ(expected, &items[1]);
  EXPECT_TRUE(pointer.compare_exchange(expected, nullptr));
  EXPECT_TRUE(pointer == nullptr);
}

TEST(Statistics, AreZeroBeforeTheRun) { EXPECT_EQ(gc::statistics().limit_bytes, 0U); }

STW_TEST_SUITE(RootHandles, .policies = {"adaptive"}, .procs = {2},
               .collectors = kFreeingCollectors);

TEST_P(RootHandles, CopyMoveAndLetGo) {
  run([] {
    constexpr std::size_t kCount = 200;
    std::vector<gc::Root<Link>> originals(kCount);
    for (gc::Root<Link>& root : originals) root = make_list(100);
    std::vector<gc::Root<Link>> copies = originals;
    for (gc::Root<Link>& root : originals) {
      const gc::Root<Link> moved = std::move(root);
      EXPECT_EQ(root.get(), nullptr);  // NOLINT(bugprone-use-after-move)
      root = moved->next;
    }
    originals.clear();
    EXPECT_GE(live_after_collecting(), kCount * 100 * sizeof(Link));
    for (const gc::Root<Link>& root : copies) EXPECT_TRUE(is_whole_list(root, 100));
    copies.clear();
    EXPECT_LT(live_after_collecting(), kCount * 10 * sizeof(Link));
  });
}

TEST_P(RootHandles, OutliveTheRunAndEndOnAnyThread) {
  gc::Root<Link> result;
  run([&] {
    result = make_list(1000);
    auto other = std::make_unique<gc::Root<Link>>(make_list(10));
    gc::collect();
    blocking([&] {
      std::thread([&] {
        EXPECT_TRUE(is_whole_list(*other, 10));
        other.reset();
      }).join();
    });
    // The run ends in the middle of whatever the collector is doing.
    go([] {
      for (;;) keep(make_list(1000));
    });
    sleep(20ms);
  });
  EXPECT_TRUE(is_whole_list(result, 1000));
  result->next = nullptr;
  result = nullptr;
  EXPECT_GE(gc::statistics().collections, 1U);
}

}  // namespace
}  // namespace stw::test
