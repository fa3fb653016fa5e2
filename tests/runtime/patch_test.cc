// What patching does to the process's code, and what happens where it cannot be done.
#include <stwlab/policy.h>
#include <stwlab/runtime/collector_support.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "runtime/mutator/patch_sites.h"
#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

// It has no checks, since it also runs during a stop.
STW_UNCHECKED std::size_t count_sites(unsigned char rt::PatchSite::* value) {
  std::size_t count = 0;
  const auto* end = reinterpret_cast<const rt::PatchSite*>(stw_sites_end);
  for (const auto* site = reinterpret_cast<const rt::PatchSite*>(stw_sites_begin); site != end;
       ++site) {
    count += *reinterpret_cast<const volatile unsigned char*>(site->address()) == site->*value;
  }
  return count;
}

std::size_t active_sites() { return count_sites(&rt::PatchSite::active); }

// The anonymous file that holds the code could not grow.
void forbid_second_mapping() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = 4096;
  setrlimit(RLIMIT_FSIZE, &limit);
}

class Patching : public RuntimeTest {
 protected:
  Patching() { config.time_slice = 1h; }

  // Calls `meanwhile` in a stop of a call-free loop. Returns the record of that stop.
  StopRecord stop_a_loop(const std::function<void()>& meanwhile = [] {}) {
    const Result result = run([&] {
      std::atomic<bool> entered = false;
      std::atomic<bool> done = false;
      in_parallel(2, [&](long id) {
        if (id == 0) return spin_until(entered, done);
        while (!entered) yield();
        rt::stop_the_world({}, [&](const rt::WorldStop&) { meanwhile(); });
        done = true;
      });
    });
    EXPECT_FALSE(result.stops.at(0).timed_out);
    return result.stops.at(0);
  }
};
STW_INSTANTIATE(Patching, .policies = {"patch", "adaptive"}, .procs = {2});

TEST_P(Patching, LastsOnlyAsLongAsTheStop) {
  ASSERT_EQ(count_sites(&rt::PatchSite::idle), rt::patch_site_count());
  std::size_t active = 0;
  const StopRecord stop = stop_a_loop([&] { active = active_sites(); });
  EXPECT_GT(active, 0);
  EXPECT_EQ(stop.patched_sites, active);
  EXPECT_EQ(count_sites(&rt::PatchSite::idle), rt::patch_site_count());
}

TEST_P(Patching, MakesNoPageWritableAndExecutable) {
  stop_a_loop();
  std::ifstream maps("/proc/self/maps");
  int copies = 0;
  for (std::string line; std::getline(maps, line);) {
    EXPECT_FALSE(contains(line, " rwx"));
    copies += contains(line, "stwlab-text") ? 1 : 0;
  }
  EXPECT_EQ(copies, 3) << "one to run, one to write, and one for a forked child";
}

TEST_P(Patching, DoesNotReachAForkedChild) {
  run([] {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    rt::patch_sites({});
    const pid_t child = fork();
    if (child == 0) {
      const bool began_clean = active_sites() == 0;
      char byte = 0;
      _exit(began_clean && read(ends[0], &byte, 1) == 1 && active_sites() == 0 ? 0 : 1);
    }
    rt::restore_sites();
    rt::patch_sites({});
    EXPECT_EQ(active_sites(), rt::patch_site_count());
    EXPECT_EQ(write(ends[1], "", 1), 1);
    int status = -1;
    blocking([&] { waitpid(child, &status, 0); });
    EXPECT_EQ(status, 0);
    rt::restore_sites();
  });
}

TEST_P(Patching, WhereItIsForbiddenIsRefusedOrDoneWithout) {
  forbid_second_mapping();
  if (policy_is({"adaptive"})) {
    STW_SKIP_UNDER(Thread, kDefersSignals);
    const StopRecord stop = stop_a_loop();
    EXPECT_EQ(stop.patched_sites, 0);
    EXPECT_GT(stop.signals.sent, 0);
    return;
  }
  try {
    stw::run(config, [] {});
    ADD_FAILURE() << "it ran";
  } catch (const std::runtime_error& error) {
    EXPECT_TRUE(contains(error.what(), "second mapping of the code, which this system forbids"));
  }
}

}  // namespace
}  // namespace stw::test
