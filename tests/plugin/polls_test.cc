#include <dlfcn.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "tests/plugin/compiler.h"
#include "tests/plugin/fake_runtime.h"

namespace stw::testing {
namespace {

constexpr std::int64_t kLong = 6000;
// A step is a load, an addition and a store at the very least.
constexpr std::uint64_t kLeastWorkPerStep = 3;

class Build : public ::testing::TestWithParam<std::string> {
 protected:
  const Module module{GetParam()};
};
class EntryBuild : public Build {};
class PolledBuild : public Build {};
class OptimisedPolledBuild : public Build {};

const auto kByName = [](const auto& build) { return build.param; };
using ::testing::Values;
INSTANTIATE_TEST_SUITE_P(Plugin, Build,
                         Values("entry_O0", "entry_O2", "entry_O3", "loop_O0", "loop_O2", "loop_O3",
                                "loop_dense", "loop_sparse", "loop_never", "page_O0", "page_O2",
                                "page_O3", "hotspot_O0", "hotspot_O2", "hotspot_O3", "patch_O0",
                                "patch_O2", "patch_O3"),
                         kByName);
INSTANTIATE_TEST_SUITE_P(Plugin, EntryBuild, Values("entry_O0", "entry_O2", "entry_O3"), kByName);
INSTANTIATE_TEST_SUITE_P(Plugin, PolledBuild,
                         Values("loop_O0", "loop_O2", "loop_O3", "page_O0", "page_O2", "page_O3",
                                "hotspot_O0", "hotspot_O2", "hotspot_O3", "patch_O0", "patch_O2",
                                "patch_O3"),
                         kByName);
INSTANTIATE_TEST_SUITE_P(Plugin, OptimisedPolledBuild,
                         Values("loop_O2", "loop_O3", "page_O2", "page_O3", "hotspot_O2"), kByName);

TEST_P(Build, ComputesWhatUncheckedCodeDoes) {
  const Module unchecked("none_O0");
  ASSERT_FALSE(module.subjects.empty());
  for (const Subject& subject : module.subjects) {
    // Every length up to several strips, so that the loop ends at each place in one.
    for (std::int64_t n = 0; n < kLong; n += n < 100 ? 1 : 2 * n) {
      if (n > 0 && subject.name == std::string("nest_of_short_loops")) break;
      const Observation expected = unchecked.observe(subject.name, n);
      const Observation tripped = module.observe(subject.name, n);
      ASSERT_EQ(expected.checks(), 0);
      ASSERT_EQ(tripped.result, expected.result) << subject.name << " " << n;
      ASSERT_EQ(tripped.steps, expected.steps) << subject.name << " " << n;
      ASSERT_EQ(subject.run(n), expected.result) << subject.name << " " << n;
    }
  }
}

TEST_P(Build, AnnouncesItselfWithAProbeThatTraps) {
  EXPECT_TRUE(GetParam().starts_with(module.instrumentation + "_"));
  EXPECT_EQ(module.poll_page != nullptr, module.instrumentation == "page");
  EXPECT_EQ(module.observe([&] { return module.probe(), 0; }).guard_checks,
            module.checks_per_call());
}

TEST_P(Build, ChecksEachCall) {
  const Observation calls = module.observe("checked_calls", kLong);
  EXPECT_EQ(calls.most_steps_unchecked, 1);
  EXPECT_EQ(calls.checks(), (kLong + 1) * module.checks_per_call())
      << "a loop that makes a checked call needs no poll";
}

TEST_P(Build, LeavesAnUncheckedFunctionAlone) {
  const Observation loop = module.observe("calls_unchecked_loop", kLong);
  EXPECT_EQ(loop.checks(), module.checks_per_call());
  EXPECT_EQ(loop.most_steps_unchecked, kLong);
}

TEST_P(EntryBuild, LeavesALoopWithoutCallsUnchecked) {
  for (const char* name : {"counted", "uncounted", "unchecked_calls"}) {
    EXPECT_EQ(module.observe(name, kLong).checks(), 1) << name;
  }
}

TEST_P(PolledBuild, BoundsTheWorkBetweenPollsOnEveryCycle) {
  for (const Subject& subject : module.subjects) {
    if (!subject.is_cycle) continue;
    const Observation seen = module.observe(subject.name, kLong);
    EXPECT_GE(seen.steps, kLong - 1) << subject.name;
    EXPECT_LE(seen.most_steps_unchecked, DEFAULT_SPACING / kLeastWorkPerStep) << subject.name;
  }
  EXPECT_GT(module.observe("vectorised", kLong).checks(), kLong / DEFAULT_SPACING);
}

TEST_P(PolledBuild, PollsInTheWayThatWasAskedFor) {
  const Observation seen = module.observe("counted", kLong);
  const bool faults = module.instrumentation == "page" || module.instrumentation == "hotspot";
  EXPECT_EQ(seen.guard_checks == module.checks_per_call(), faults);
  EXPECT_EQ(seen.faults != 0, faults);
}

TEST_P(OptimisedPolledBuild, StripMinesCountedLoops) {
  for (const char* name : {"counted", "up_to_int_max", "down_to_int_min", "up_through_zero",
                           "past_int_max", "down_past_zero", "early_exit"}) {
    EXPECT_LT(module.observe(name, kLong).checks(), kLong / 8) << name;
  }
}

TEST_P(OptimisedPolledBuild, UnrollsATinyUncountedLoop) {
  EXPECT_LE(module.observe("uncounted", kLong).checks(), kLong / 2 + 1 + module.checks_per_call());
}

TEST_P(OptimisedPolledBuild, SkipsALoopThatIsKnownToBeShort) {
  EXPECT_EQ(module.observe("known_short", 0).checks(), module.checks_per_call());
}

TEST(Spacing, SetsTheWorkBetweenPolls) {
  const auto stretch = [](const char* variant) {
    return Module(variant).observe("counted", kLong).most_steps_unchecked;
  };
  EXPECT_EQ(stretch("loop_dense"), 1);
  EXPECT_GT(stretch("loop_sparse"), 10 * stretch("loop_O2"));
  EXPECT_LE(stretch("loop_sparse"), 5000 / kLeastWorkPerStep);
}

TEST(Spacing, OfNeverSparesOnlyCountedLoops) {
  const Module module("loop_never");
  EXPECT_EQ(module.observe("counted", kLong).checks(), 1);
  EXPECT_GT(module.observe("uncounted", kLong).checks(), kLong / 4);
}

TEST(Sites, DoNothingUntilTheyArePatched) {
  const Module module("patch_O2");
  for (const rt::PatchSite& site : module.sites) {
    EXPECT_EQ(*reinterpret_cast<const unsigned char*>(site.address()), site.idle);
  }
  Module unpatched = module;
  unpatched.sites = {};
  EXPECT_EQ(unpatched.observe("counted", kLong).checks(), 1);
  EXPECT_GE(module.observe("counted", kLong).checks(), kLong);
}

// The text of the line of subjects.cc to which the last check in `subject` belongs.
std::string line_of_last_check(const Module& module, const char* subject) {
  Dl_info loaded;
  const std::uintptr_t address = module.observe(subject, kLong).last_check;
  dladdr(reinterpret_cast<void*>(address), &loaded);
  std::ostringstream offset;
  offset << std::hex << address - reinterpret_cast<std::uintptr_t>(loaded.dli_fbase);
  const std::string place = run({"addr2line", "-e", module.path, offset.str()}).output;

  std::ifstream source(SUBJECT_SOURCE);
  std::string line;
  for (int left = std::stoi(place.substr(place.rfind(':') + 1)); left > 0; --left) {
    std::getline(source, line);
  }
  return line;
}

TEST_P(EntryBuild, GivesACheckItsFunctionsLine) {
  EXPECT_EQ(line_of_last_check(module, "uncounted"), "uint64_t uncounted(int64_t n) {");
}

TEST_P(PolledBuild, GivesAPollItsLoopsLine) {
  if (module.instrumentation == "hotspot") GTEST_SKIP() << "its last check is at the return";
  EXPECT_TRUE(line_of_last_check(module, "uncounted").starts_with("  while ((n = hidden(n)) > 0)"));
  EXPECT_TRUE(line_of_last_check(module, "red_zone").starts_with("  for (int64_t i = 0; i < n;"));
}

}  // namespace
}  // namespace stw::testing
