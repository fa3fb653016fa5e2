// `stwlab run --build`.
#include <algorithm>

#include "tests/program/program_test.h"

namespace stw::lab {
namespace {

class Project : public ProgramTest {
 protected:
  static std::string run(const std::string& build, const std::string& program = "./app") {
    return fmt::format(
        "cd project; stwlab run --preempt prologue --json ../r.json --build '{}' -- {}", build,
        program);
  }

  std::string snapshot() const { return succeed("find project -type f -exec cksum {} + | sort"); }
};

TEST_F(Project, IsRebuiltInACopyWithItsSharedLibrary) {
  // What the user has built already has no checks, and the executable looks for that library.
  succeed("make -C project");
  const std::string before = snapshot();
  EXPECT_EQ(succeed(run("make")), "from the user's folder\n");
  EXPECT_EQ(snapshot(), before);

  const RunRecord record = read_runs("r.json").at(0);
  EXPECT_EQ(record.workload, "app");
  EXPECT_TRUE(blames(record, "lib/stretch.h"));
  EXPECT_EQ(succeed("grep -l 'with entry checks' cache/*.copy/src/project/libwork.so | wc -l"),
            "1\n");
}

TEST_F(Project, IsPatchedInTheLibrariesThatItLinksAndThatItOpens) {
  write("project/spin.c", "void* NAME(void* unused) { for (volatile long i = 0;;) i = i + 1; }");
  write("project/app.c", R"(
    #include <dlfcn.h>
    #include <pthread.h>
    void* linked(void*);
    int main(void) {
      pthread_t thread;
      pthread_create(&thread, 0, dlsym(dlopen("libopened.so", RTLD_NOW), "opened"), 0);
      linked(0);
    })");
  write("project/Makefile",
        "app: liblinked.so libopened.so; cc app.c -o app -L. -llinked\n"
        "lib%.so:; cc -O2 -fPIC -shared -DNAME=$* spin.c -o $@\n");
  succeed(
      "cd project; stwlab run --preempt patch --stops 20 --watch 200ms --deadline 20s "
      "--json ../r.json --build make -- ./app");
  const RunRecord record = read_runs("r.json").at(0);
  ASSERT_FALSE(record.stops.empty());
  EXPECT_TRUE(std::ranges::none_of(record.stops, &StopRecord::timed_out));
  EXPECT_TRUE(std::ranges::any_of(record.stops, [](const StopRecord& stop) {
    return stop.running_ps == 2 && stop.patched_sites >= 2;
  }));
}

TEST_F(Project, IsBuiltAgainOnlyWhenASourceChanges) {
  const std::string command = run(R"(make && echo >>"$STWLAB_CACHE/../builds")");
  const auto builds_after = [&](const std::string& change) {
    succeed(change + "; " + command);
    return read("builds").size();
  };
  EXPECT_EQ(builds_after("true"), 1U);
  EXPECT_EQ(builds_after("touch project/app.c; echo new >project/output.txt"), 1U);
  EXPECT_EQ(builds_after("echo >>project/lib/work.c"), 2U);
  EXPECT_EQ(builds_after("touch project/more.c"), 3U);
}

TEST_F(Project, AFailedBuildShowsItsOutput) {
  write("project/app.c", "#error planted");
  const Answer answer = shell(run("make"));
  EXPECT_EQ(answer.status, 2);
  EXPECT_TRUE(mentions(answer.err, "#error planted"));
  EXPECT_EQ(succeed("find cache -name '*.copy'"), "");
}

TEST_F(Project, RefusesAProgramWithNoChecks) {
  refuse(run("cp /bin/true app"), {"'app' has no entry checks"});
  refuse(run("true"), {"made no executable 'app'"});
  refuse(run("true", "../app"), {"outside the folder"});
  refuse(run(R"(echo "#!/bin/sh" >app; chmod +x app)"), {"without being measured"});
}

}  // namespace
}  // namespace stw::lab
