// What an allocation gives, and what keeps it.
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include <stwlab/collector/verifier.h>
#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

struct Opaque {
  std::array<std::uintptr_t, 1024> words;
};

}  // namespace
}  // namespace stw::test

template <>
inline constexpr bool stw::gc::kPointerFree<stw::test::Opaque> = true;

namespace stw::test {
namespace {

TEST(SizeClasses, AreTheSmallestThatFitAndWasteAnEighthAtMost) {
  for (std::size_t bytes = 1; bytes <= detail::kMaxSmallBytes; ++bytes) {
    const std::size_t size_class = detail::size_class_of(bytes);
    ASSERT_LT(size_class, detail::kSizeClasses);
    ASSERT_GE(detail::bytes_of_size_class(size_class), bytes);
    ASSERT_LT(detail::bytes_of_size_class(size_class),
              bytes + std::max<std::size_t>(16, bytes / 8));
    ASSERT_TRUE(size_class == 0 || detail::bytes_of_size_class(size_class - 1) < bytes);
  }
}

// The largest array of each size class, and some large ones.
std::vector<std::size_t> every_size() {
  std::vector<std::size_t> sizes;
  sizes.reserve(detail::kSizeClasses);
  for (std::size_t i = 0; i < detail::kSizeClasses; ++i) {
    sizes.push_back(detail::bytes_of_size_class(i) - 1);
  }
  sizes.insert(sizes.end(), {detail::kMaxSmallBytes, 64 * kKiB - 1, 64 * kKiB, 200 * kKiB});
  return sizes;
}

STW_TEST_SUITE(Allocation, .policies = {"adaptive"}, .procs = {2}, .collectors = kEveryCollector);

TEST_P(Allocation, OfEverySizeIsZeroedAlignedAndApart) {
  config.verify_heap = true;
  run([] {
    for (const std::size_t bytes : every_size()) {
      // Enough to fill a block, and every second one dies so that its memory is reused.
      const std::size_t count = 2 * (80 * kKiB / bytes + 1);
      auto* kept = gc::make_array<gc::Ptr<unsigned char>>(count);
      for (std::size_t i = 0; i < 2 * count; ++i) {
        if (i == count) gc::collect();
        auto* object = gc::make_array<unsigned char>(bytes);
        ASSERT_EQ(reinterpret_cast<std::uintptr_t>(object) % 16, 0U);
        ASSERT_TRUE(is_filled(object, bytes, 0)) << bytes;
        std::fill_n(object, bytes, static_cast<unsigned char>(i / 2) | 1);
        kept[i / 2] = object;
      }
      for (std::size_t i = 0; i < count; ++i) {
        ASSERT_TRUE(is_filled(kept[i], bytes, static_cast<unsigned char>(i) | 1)) << bytes;
      }
    }
  });
}

TEST_P(Allocation, OfEverySizeIsScannedToItsLastWord) {
  config.verify_heap = true;
  run([] {
    for (const std::size_t bytes : every_size()) {
      const std::size_t words = (bytes + 1) / sizeof(void*);
      auto* object =
          static_cast<gc::Ptr<Link>*>(detail::allocate(words * sizeof(void*), /*scanned=*/true));
      ASSERT_TRUE(std::all_of(object, object + words, [](Link* link) { return link == nullptr; }));
      for (const std::size_t i : {std::size_t{0}, words / 2, words - 1}) object[i] = make_list(50);
      gc::collect();
      keep(make_list(2000));
      for (const std::size_t i : {std::size_t{0}, words / 2, words - 1}) {
        ASSERT_TRUE(is_whole_list(object[i], 50)) << bytes;
      }
    }
  });
}

TEST_P(Allocation, ConstructsAndAligns) {
  struct alignas(256) Aligned {
    int value = 42;
  };
  run([] {
    for (std::size_t count = 1; count < 300; count += 7) {
      for (const Aligned* made :
           {gc::make<Aligned>(), gc::make_array<Aligned>(count) + count - 1}) {
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(made) % 256, 0U);
        EXPECT_EQ(made->value, 42);
      }
    }
    EXPECT_EQ(*gc::make<const double>(2.5), 2.5);
    EXPECT_NE(gc::make_array<int>(0), gc::make_array<int>(0));
    EXPECT_THROW(gc::make_array<int>(SIZE_MAX / 2), std::bad_array_new_length);
  });
}

TEST_P(Allocation, IsRefusedInsideASyscall) {
  const Result result = run_to_failure([] {
    keep(gc::make<int>());
    blocking([] { keep(gc::make<int>()); });
  });
  EXPECT_NE(result.error.find("allocate on the heap"), std::string::npos) << result.error;
}

STW_TEST_SUITE(Reachability, .policies = {"adaptive"}, .procs = {2},
               .collectors = kFreeingCollectors);

TEST_P(Reachability, EndsWithTheLastPointer) {
  run([] {
    constexpr std::size_t kLists = 1000;
    constexpr std::size_t kBytes = kLists * 100 * sizeof(Link);
    auto* lists = gc::make_array<gc::Ptr<Link>>(kLists);
    for (std::size_t i = 0; i < kLists; ++i) lists[i] = make_list(100);
    EXPECT_GE(live_after_collecting(), kBytes);
    EXPECT_GE(gc::statistics().allocated_bytes, kBytes);
    std::fill_n(lists, kLists, nullptr);
    EXPECT_LT(live_after_collecting(), kBytes / 10);
    keep(lists);
  });
}

TEST_P(Reachability, HoldsThroughInteriorAndEndPointers) {
  config.verify_heap = true;
  run([] {
    for (const std::size_t bytes : {16UL, 256UL, 1024UL, 4096UL, 64 * kKiB, 128 * kKiB}) {
      constexpr std::size_t kCount = 32;
      const auto offset = [bytes](std::size_t i) { return i % 2 == 0 ? bytes : bytes / 2 + 1; };
      auto* inside = gc::make_array<gc::Ptr<unsigned char>>(kCount);
      for (std::size_t i = 0; i < kCount; ++i) {
        inside[i] = make_filled(bytes, 9) + offset(i);
        churn(bytes, bytes);
      }
      gc::collect();
      churn(bytes, 4 * kCount * bytes);
      for (std::size_t i = 0; i < kCount; ++i) {
        EXPECT_TRUE(is_filled(inside[i] - offset(i), bytes, 9)) << bytes;
      }
    }
  });
}

TEST_P(Reachability, IgnoresWhatPointerFreeObjectsHold) {
  run([] {
    auto* declared = gc::make<Opaque>();
    auto* arithmetic = gc::make_array<std::uintptr_t>(8 * kKiB);
    for (std::size_t i = 0; i < 1024; ++i) {
      declared->words[i] = reinterpret_cast<std::uintptr_t>(make_filled(kKiB, 1));
      arithmetic[i] = reinterpret_cast<std::uintptr_t>(make_filled(kKiB, 1));
    }
    EXPECT_LT(live_after_collecting(), 256 * kKiB);
    keep(declared);
    keep(arithmetic);
  });
}

TEST_P(Reachability, FollowsAListTenMillionLong) {
  STW_SKIP_UNDER(Thread, "its shadow memory makes this take minutes");
  run([] {
    constexpr std::size_t kLength = 10'000'000;
    const Link* head = make_list(kLength);
    EXPECT_GE(live_after_collecting(), kLength * sizeof(Link));
    keep(make_list(100'000));
    EXPECT_TRUE(is_whole_list(head, kLength));
  });
}

TEST_P(Reachability, FollowsAHugeArrayOfPointers) {
  STW_SKIP_UNDER(Thread, "its shadow memory makes this take minutes");
  run([] {
    constexpr std::size_t kLength = 5'000'001;
    auto* array = gc::make_array<gc::Ptr<Link>>(kLength);
    for (std::size_t i = 0; i < kLength; ++i) array[i] = gc::make<Link>(nullptr, i);
    EXPECT_GE(live_after_collecting(), kLength * (sizeof(Link) + sizeof(void*)));
    keep(make_list(100'000));
    for (std::size_t i = 0; i < kLength; ++i) ASSERT_EQ(array[i]->value, i);
  });
}

TEST_P(Reachability, EndsInPoisonInTheCheckingMode) {
  config.verify_heap = true;
  run([] {
    for (const std::size_t bytes : {100UL, 40 * kKiB}) {
      std::vector<Unrooted> unrooted(40);
      std::generate(unrooted.begin(), unrooted.end(), [=] { return make_filled(bytes, 1); });
      gc::collect();
      const auto poisoned = [=](const unsigned char* dead) {
        return is_filled(dead, bytes, gc::kPoison);
      };
      // Another P may still be on its last piece.
      while (std::count_if(unrooted.begin(), unrooted.end(), poisoned) < 30) sleep(1ms);
    }
  });
}

STW_TEST_SUITE(Sweeping, .policies = {"adaptive"}, .procs = {1, 2}, .collectors = kOwnCollectors);

TEST_P(Sweeping, GivesFreeMemoryBackToTheSystem) {
  run([] {
    constexpr std::size_t kCount = 4096;
    auto* objects = gc::make_array<gc::Ptr<unsigned char>>(kCount);
    for (std::size_t i = 0; i < kCount; ++i) objects[i] = make_filled(16 * kKiB, 1);
    EXPECT_GE(gc::statistics().footprint_bytes, 64 * kMiB);
    std::vector<Unrooted> addresses(kCount);
    for (std::size_t i = 0; i < kCount; ++i) addresses[i] = objects[i].get();
    std::fill_n(objects, kCount, nullptr);
    gc::collect();
    while (gc::statistics().footprint_bytes > 16 * kMiB) sleep(1ms);
    const auto released = [](const unsigned char* address) { return *address == 0; };
    EXPECT_GT(std::count_if(addresses.begin(), addresses.end(), released), 2048);
    EXPECT_TRUE(is_filled(gc::make_array<unsigned char>(64 * kMiB), 64 * kMiB, 0));
  });
}

// The kernel refuses to take back a locked page, which so keeps its contents.
TEST_P(Sweeping, ClearsMemoryThatCannotGoBackToTheSystem) {
  run([] {
    constexpr std::size_t kCount = 512;
    constexpr std::size_t kBytes = 60 * kKiB;
    auto* objects = gc::make_array<gc::Ptr<unsigned char>>(kCount);
    for (std::size_t i = 0; i < kCount; ++i) objects[i] = make_filled(kBytes, 1);
    // Not through mlock(), which the sanitizers turn into nothing.
    for (std::size_t i = kCount - 8; i < kCount; ++i) {
      ASSERT_EQ(syscall(SYS_mlock, objects[i].get(), 1), 0);
    }
    std::fill_n(objects, kCount, nullptr);
    gc::collect();
    while (gc::statistics().footprint_bytes > 16 * kMiB) sleep(1ms);
    for (std::size_t i = 0; i < kCount; ++i) {
      objects[i] = gc::make_array<unsigned char>(kBytes);
      ASSERT_TRUE(is_filled(objects[i], kKiB, 0));
    }
  });
}

TEST_P(Sweeping, HappensOutsideThePause) {
  const Result result = run([] { churn(100, 64 * kMiB); });
  std::int64_t outside = 0;
  for (const StopRecord& stop : result.stops) {
    EXPECT_EQ(stop.work.sweep_ns, 0);
    outside += stop.work.lazy_sweep_ns;
  }
  EXPECT_GT(outside, 0);
}

}  // namespace
}  // namespace stw::test
