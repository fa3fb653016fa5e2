#include <set>

#include "tests/lab/command.h"

namespace stw::lab {
namespace {

class Sweep : public CommandTest {
 protected:
  Sweep() { write("s.toml", kFile); }

  std::set<std::string> ids(const std::string& folder) const {
    std::set<std::string> all;
    for (const RunRecord& run : read_runs(folder + "/results.json")) {
      EXPECT_TRUE(all.insert(run.id).second);
    }
    return all;
  }

  // Once the fourth run has been announced, three have finished.
  void expect_resumed_after(const std::string& signal) const {
    shell(R"(stwlab sweep s.toml --out out 2>log & sweep=$!
             until grep -q '^\[4/' log; do sleep 0.005; done
             kill -)" +
          signal + " $sweep; wait");
    const Answer rerun = shell("stwlab sweep s.toml --out out");
    EXPECT_EQ(rerun.status, 0) << rerun.err;
    ASSERT_TRUE(rerun.err.starts_with("resuming: ")) << rerun.err;
    EXPECT_GE(std::stoi(rerun.err.substr(10)), 3);
    EXPECT_EQ(ids("out").size(), 12);
  }

  static constexpr const char* kFile = R"(
    workloads = ["idle"]
    preempt = ["prologue", "signal"]
    time_slice = ["5ms", "10ms"]
    stops = 20
    gap = "1ms"
    runs = 3
  )";
};

TEST_F(Sweep, RunsEachCellOnceInEachRound) {
  EXPECT_TRUE(mentions(succeed("stwlab sweep s.toml --out out"), "idle time-slice=5ms"));
  const std::vector<RunRecord> runs = read_runs("out/results.json");
  ASSERT_EQ(runs.size(), 12);
  for (std::size_t i = 0; i < runs.size(); ++i) EXPECT_EQ(runs[i].seed, 1 + i / 4);

  const std::string before = read("out/results.json");
  succeed("stwlab sweep s.toml --out out");
  EXPECT_EQ(read("out/results.json"), before);

  write("s.toml", replace_all(kFile, "runs = 3", "runs = 4"));
  EXPECT_TRUE(mentions(shell("stwlab sweep s.toml --out out").err, "12 of 16 runs done"));
}

TEST_F(Sweep, ResumesAfterAKill) { expect_resumed_after("KILL"); }
TEST_F(Sweep, ResumesAfterAnInterruption) { expect_resumed_after("INT"); }

TEST_F(Sweep, LosesNothingWhenItCannotWrite) {
  // Room for any one run, but not for all of them in one file.
  const Answer full = shell("ulimit -f 48; stwlab sweep s.toml --out out");
  EXPECT_EQ(full.status, 1);
  EXPECT_TRUE(mentions(full.err, "cannot write"));
  EXPECT_TRUE(mentions(shell("stwlab sweep s.toml --out out").err, "resuming"));
  EXPECT_EQ(ids("out").size(), 12);
}

TEST_F(Sweep, ShardsPartitionTheRunsWhetherOrNotTheyShareAFolder) {
  succeed("for i in 1 2 3 4 5; do stwlab sweep s.toml --out part$i --shard $i/5 || exit; done");
  std::set<std::string> apart;
  std::size_t total = 0;
  for (int i = 1; i <= 5; ++i) {
    std::set<std::string> part = ids(fmt::format("part{}", i));
    total += part.size();
    apart.merge(part);
  }
  EXPECT_EQ(total, 12);
  succeed("for i in 1 2; do stwlab sweep s.toml --out all --shard $i/2 & done; wait");
  EXPECT_EQ(ids("all"), apart);
}

TEST_F(Sweep, RetriesARunThatWasLost) {
  succeed("stwlab sweep s.toml --out out");
  std::vector<RunRecord> runs = read_runs("out/results.json");
  runs[2].outcome = Outcome::kCrashed;
  runs[7].outcome = Outcome::kHung;
  write_runs("out/results.json", runs);
  const Answer rerun = shell("stwlab sweep s.toml --out out");
  EXPECT_EQ(rerun.status, 0);
  EXPECT_TRUE(mentions(rerun.err, "10 of 12 runs done"));
  EXPECT_EQ(ids("out").size(), 12);
}

TEST_F(Sweep, DoesNotResumeWithARuntimeThatHasChanged) {
  succeed(R"sh(bin=$(dirname "$(command -v stwlab)")
               mkdir copy; cp -r "$bin" "$bin/../lib" copy; echo edited >>copy/lib/libstwlab.so
               stwlab sweep s.toml --out out)sh");
  refuse("copy/bin/stwlab sweep s.toml --out out", {"the build of stwlab"});
}

TEST_F(Sweep, KeepsAnotherSweepOutWhileItRuns) {
  write("long.toml",
        "workloads = ['idle']\npreempt = 'prologue'\nwatch = '100s'\nduration = '200s'");
  refuse(R"(stwlab sweep long.toml --out out 2>log & first=$!
            until grep -qs '^\[1/' log; do sleep 0.005; done
            stwlab sweep s.toml --out out; status=$?
            disown $first; kill -KILL $first; exit $status)",
         {"another sweep"});
}

TEST_F(Sweep, NeverOverwritesOtherResults) {
  make_directory(directory_ / "out");
  write_runs("out/results.json", {made_run({1})});
  const std::string before = read("out/results.json");
  refuse("stwlab sweep s.toml --out out", {"another --out"});
  EXPECT_EQ(read("out/results.json"), before);

  write("out/results.json", "notes");
  refuse("stwlab sweep s.toml --out out", {"results.json:1:"});
  EXPECT_EQ(read("out/results.json"), "notes");
}

}  // namespace
}  // namespace stw::lab
