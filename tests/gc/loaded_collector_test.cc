// Collectors from outside the library. The examples are loaded as shared objects with no checks;
// they also go through stress_test.cc, compiled with the plug-in.
#include <dlfcn.h>
#include <stwlab/collector.h>

#include <map>
#include <stdexcept>

#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

void load(const std::string& name) {
  const std::string path = STWLAB_COLLECTOR_DIR "/" + name + ".so";
  ASSERT_NE(dlopen(path.c_str(), RTLD_NOW), nullptr) << dlerror();
}

TEST(Registry, AppendsCollectorsInTheOrderOfLoading) {
  load("serial");
  load("incremental");
  std::vector<std::string> names;
  for (const CollectorInfo& collector : collectors()) names.push_back(collector.name);
  EXPECT_EQ(names, (std::vector<std::string>{"boehm", "parallel", "concurrent", "none", "serial",
                                             "incremental"}));
  EXPECT_EQ(collectors().back().description, "Marks a little in each of many short stops");
}

TEST(Registry, RefusesANameThatIsUsedTwice) {
  detail::register_collector("parallel", "", nullptr, false);
  try {
    validate(Config{});
    ADD_FAILURE() << "the configuration was accepted";
  } catch (const std::invalid_argument& error) {
    EXPECT_NE(std::string(error.what()).find("'parallel'"), std::string::npos) << error.what();
  }
}

TEST(Registry, TakesOnlyNamesThatSuitACommandLine) {
  for (const char* name : {"mine", "on-the-fly", "G1_v2"}) {
    EXPECT_TRUE(detail::is_collector_name(name)) << name;
  }
  for (const char* name : {"", "a,b", "my gc", "mine.cc", "a/b", "-x"}) {
    EXPECT_FALSE(detail::is_collector_name(name)) << name;
  }
}

class Loaded : public RuntimeTest {
 protected:
  void choose(const std::string& name) {
    load(name);
    config.gc = name;
  }

  // Keeps a list of 4 MiB through 32 MiB of garbage, and then asks for one more collection.
  Result keep_a_list_through_garbage() {
    constexpr std::size_t kLength = 4 * kMiB / sizeof(Link);
    return run([] {
      const gc::Root<Link> list = make_list(kLength);
      churn(200, 32 * kMiB);
      EXPECT_NEAR(static_cast<double>(live_after_collecting()), 4 * kMiB, 256 * kKiB);
      EXPECT_LT(gc::statistics().footprint_bytes, 24 * kMiB);
      EXPECT_TRUE(is_whole_list(list, kLength));
    });
  }

  static void hold_objects_in_roots() {
    std::vector<gc::Root<Link>> roots;
    on_other_stack([&] {
      for (int i = 0; i < 128; ++i) roots.emplace_back(make_list(10));
    });
    gc::collect();
    for (const Link* list : roots) EXPECT_TRUE(is_whole_list(list, 10));
  }
};
STW_INSTANTIATE(Loaded, .policies = {"adaptive"}, .procs = {2});

TEST_P(Loaded, SerialStopsOnceInEachCycle) {
  choose("serial");
  const Result result = keep_a_list_through_garbage();
  EXPECT_GE(result.stops.size(), 4U);
  std::uint32_t cycle = 0;
  for (const StopRecord& stop : result.stops) {
    EXPECT_EQ(stop.work.cycle, ++cycle);
    EXPECT_EQ(stop.work.phase, Phase::kCollect);
    EXPECT_GT(stop.work.roots_ns, 0);
    EXPECT_GT(stop.work.mark_ns, stop.work.roots_ns);
  }
}

TEST_P(Loaded, IncrementalStopsManyTimesInEachCycle) {
  choose("incremental");
  const Result result = keep_a_list_through_garbage();
  std::map<std::uint32_t, int> stops_of_cycle;
  for (const StopRecord& stop : result.stops) {
    ++stops_of_cycle[stop.work.cycle];
    EXPECT_LE(stop.work.roots_ns, stop.work.mark_ns);
  }
  EXPECT_EQ(stops_of_cycle.count(0), 0U);
  // By the fourth cycle the list is whole, and it takes 32 times the budget of one stop.
  EXPECT_GE(stops_of_cycle[4], 16);
}

TEST_P(Loaded, SerialPassesTheCheckingMode) {
  choose("serial");
  config.verify_heap = true;
  run(hold_objects_in_roots);
}

TEST_P(Loaded, ForgetfulFailsTheCheckingMode) {
  choose("forgetful");
  config.verify_heap = true;
  const Result result = run_to_failure(hold_objects_in_roots);
  EXPECT_NE(result.error.find("marking missed"), std::string::npos) << result.error;
}

// A heap of its own, compiled with the plug-in: it hands out memory and never frees any.
class Bump final : public gc::Collector {
 public:
  using Collector::Collector;

  static inline std::atomic<int> threads;

  gc::Batch take_batch(int p, std::size_t pool) override {
    const std::size_t bytes = gc::object_bytes_of(pool);
    return take_large(p, gc::objects_per_batch(bytes) * bytes, gc::is_scanned(pool));
  }
  gc::Batch take_large(int /*p*/, std::size_t bytes, bool /*scanned*/) override {
    bytes = gc::round_up(bytes, gc::kGranuleBytes);
    const std::size_t offset = used_.fetch_add(bytes);
    if (offset + bytes > kBytes) return {};
    return {memory_ + offset, memory_ + offset + bytes};
  }
  void prepare_large(gc::Batch /*object*/, std::size_t /*bytes*/, bool /*scanned*/) override {}
  std::uint64_t footprint_bytes() const override { return used_; }

  void run_thread(rt::FunctionRef<void()> life) override {
    ++threads;
    life();
  }
  rt::StopOutcome collect(StopReason reason) override {
    return rt::stop_the_world({.reason = reason}, [this](const rt::WorldStop& stop) {
      pacer().begin_cycle(stop);
      pacer().end_cycle(stop, pacer().heap_bytes(), 0);
    });
  }

 private:
  static constexpr std::size_t kBytes = 16 * kMiB;

  char* const memory_ = rt::reserve_array<char>(kBytes, "the test's heap");
  std::atomic<std::size_t> used_{0};
};

TEST_P(Loaded, AHeapOfItsOwnServesAllocationAndSeesTheThreads) {
  detail::register_collector("bump", "", detail::make_collector<Bump>, false);
  config.gc = "bump";
  run([] {
    const Link* list = make_list(1000);
    churn(100 * kKiB, 6 * kMiB);
    EXPECT_TRUE(is_whole_list(list, 1000));
    EXPECT_EQ(gc::statistics().collections, 1U);
    EXPECT_GE(gc::statistics().footprint_bytes, 6 * kMiB);
  });
  EXPECT_GE(Bump::threads, 1);
}

// Takes MarkSweep's steps in whatever order a test asks for.
class Scripted final : public gc::MarkSweep {
 public:
  using MarkSweep::add_roots;
  using MarkSweep::add_roots_lazily;
  using MarkSweep::begin_cycle;
  using MarkSweep::end_cycle;
  using MarkSweep::MarkSweep;

  static inline void (*script)(Scripted&, const rt::WorldStop&);

  rt::StopOutcome collect(StopReason reason) override {
    return rt::stop_the_world({.reason = reason},
                              [this](const rt::WorldStop& stop) { script(*this, stop); });
  }
};

class Misuse : public RuntimeTest {
 protected:
  void expect_failure(const char* reason, decltype(Scripted::script) script) {
    detail::register_collector("scripted", "", detail::make_collector<Scripted>, true);
    config.gc = "scripted";
    Scripted::script = script;
    const Result result = run_to_failure([] {
      const Link* list = make_list(10);
      gc::collect();
      keep(list);
    });
    EXPECT_NE(result.error.find(reason), std::string::npos) << result.error;
  }
};
STW_INSTANTIATE(Misuse, .policies = {"adaptive"}, .procs = {2});

TEST_P(Misuse, ByEndingACycleEarlyFailsTheRun) {
  expect_failure("marking left to do", [](Scripted& collector, const rt::WorldStop& stop) {
    collector.begin_cycle(stop);
    collector.add_roots(stop, gc::RootClass::kGoroutines);
    collector.end_cycle(stop);
  });
}

TEST_P(Misuse, ByBeginningTwiceFailsTheRun) {
  expect_failure("before the last had ended", [](Scripted& collector, const rt::WorldStop& stop) {
    collector.begin_cycle(stop);
    collector.begin_cycle(stop);
  });
}

TEST_P(Misuse, ByEndingWithNoBeginningFailsTheRun) {
  expect_failure("had not begun",
                 [](Scripted& collector, const rt::WorldStop& stop) { collector.end_cycle(stop); });
}

TEST_P(Misuse, ByTakingASnapshotWithNoBarrierFailsTheRun) {
  expect_failure("needs_write_barrier", [](Scripted& collector, const rt::WorldStop& stop) {
    collector.begin_cycle(stop);
    collector.add_roots_lazily(stop);
  });
}

}  // namespace
}  // namespace stw::test
