#include "tests/lab/command.h"

namespace stw::lab {
namespace {

using OwnCode = CommandTest;

TEST_F(OwnCode, EveryEndingIsRecordedAndTheOtherCellsGoOn) {
  const Answer answer = shell(
      "stwlab run \"$DATA/moods.cc\" --preempt prologue --duration 1s --deadline 100ms "
      "--set mood=fine,fail,throw,typo,crash,exit,late,hang --set count=2 --set flag=true --json "
      "-");
  EXPECT_EQ(answer.status, 1);
  EXPECT_TRUE(mentions(answer.err, "chatter"));
  write("a.json", answer.out);

  std::map<std::string, RunRecord> runs;
  for (const RunRecord& run : read_runs("a.json"))
    runs[value_of<std::string>(run.params, "mood")] = run;
  EXPECT_EQ(runs["fine"].metrics["sum"], 3.5);
  EXPECT_EQ(runs["fine"].metrics["finished"], 1);
  for (const auto& [mood, outcome, error] : {std::tuple{"fine", Outcome::kOk, ""},
                                             {"fail", Outcome::kFailed, "it went wrong"},
                                             {"throw", Outcome::kFailed, "thrown"},
                                             {"typo", Outcome::kFailed, "'cuont'"},
                                             {"late", Outcome::kFailed, "it ended badly"},
                                             {"crash", Outcome::kCrashed, "SIGABRT"},
                                             {"exit", Outcome::kCrashed, "status 0"},
                                             {"hang", Outcome::kHung, "killed"}}) {
    EXPECT_EQ(runs.at(mood).outcome, outcome) << mood;
    EXPECT_TRUE(mentions(runs[mood].error, error));
  }
}

TEST_F(OwnCode, TheCacheFollowsHeadersFlagsAndLibraries) {
  write("my load.cc", R"(#include <stwlab/workload.h>
    #include "a header.h"
    extern "C" int linked();
    void mine(stw::Workload& w) { w.metric("sum", kHeader + FLAG + linked()); }
    STW_WORKLOAD(mine, "").stops(0);)");
  const auto make_library = [&](int value) {
    succeed(
        fmt::format("echo 'int linked() {{ return {}; }}' | c++ -x c -fPIC -c - -o l.o && "
                    "ar rcs libl.a l.o",
                    value));
  };
  const auto run = [&](int flag) {
    succeed(
        fmt::format("stwlab run 'my load.cc' --preempt prologue --cxxflags -DFLAG={} "
                    "--ldflags '-L. -ll' --json a.json",
                    flag));
    return read_runs("a.json").at(0);
  };
  const std::string list_cache = "stat -c '%n %i' cache/*";

  make_library(100);
  write("a header.h", "constexpr int kHeader = 1;");
  RunRecord first = run(10);
  EXPECT_EQ(first.metrics["sum"], 111);
  const std::string cache = succeed(list_cache);
  EXPECT_EQ(run(10).source_hash, first.source_hash);
  EXPECT_EQ(succeed(list_cache), cache);

  write("a header.h", "constexpr int kHeader = 2;");
  RunRecord edited = run(10);
  EXPECT_EQ(edited.metrics["sum"], 112);
  EXPECT_NE(edited.source_hash, first.source_hash);
  EXPECT_EQ(run(20).metrics["sum"], 122);
  make_library(200);
  EXPECT_EQ(run(20).metrics["sum"], 222);
}

TEST_F(OwnCode, TheCacheFollowsASecondSourceFile) {
  write("a.cc", R"(#include <stwlab/workload.h>
    int other();
    void mine(stw::Workload& w) { w.metric("other", other()); }
    STW_WORKLOAD(mine, "").stops(0);)");
  for (const auto& [body, header, expected] :
       {std::tuple{"N", "1", 1}, {"N", "2", 2}, {"-N", "2", -2}}) {
    write("b.h", fmt::format("#define N {}", header));
    write("b.cc", fmt::format("#include \"b.h\"\nint other() {{ return {}; }}", body));
    succeed("stwlab run a.cc --cxxflags b.cc --preempt none --json a.json");
    EXPECT_EQ(read_runs("a.json").at(0).metrics["other"], expected);
  }
}

TEST_F(OwnCode, ACachedCompilationRepeatsItsWarnings) {
  write("a.cc", R"(#include <stwlab/workload.h>
    #warning mind the gap
    void mine(stw::Workload&) {}
    STW_WORKLOAD(mine, "").stops(0);)");
  for (int time = 0; time < 2; ++time) {
    EXPECT_TRUE(mentions(shell("stwlab run a.cc --preempt none").err, "mind the gap"));
  }
}

TEST_F(OwnCode, TheCacheDropsOnlyItsOwnFilesAndOnlyUnusedOnes) {
  write("a.cc", R"(#include <stwlab/workload.h>
    void mine(stw::Workload&) {}
    STW_WORKLOAD(mine, "").stops(0);)");
  const std::string run = "stwlab run a.cc --preempt none";
  succeed(run);
  const Strings used = split(trim(succeed("stat -c '%n %i' cache/*")), '\n');
  succeed(R"(cd cache; h=0123456789abcdef; mkdir .stwlab-$h.tmp
             touch -d '31 days ago' * $h.inputs $h-$h.so .stwlab-$h.tmp/module.so .stwlab-$h.tmp mine.so)");
  succeed(run + " && " + run + " --cxxflags -DOTHER");

  const std::string left = succeed("find cache -printf '%p %i '");
  for (const std::string& file : used) EXPECT_TRUE(mentions(left, file));
  EXPECT_TRUE(mentions(left, "mine.so"));
  EXPECT_FALSE(mentions(left, "0123456789abcdef"));
}

TEST_F(OwnCode, ALinkedLibraryWorksThroughStops) {
  succeed(
      "stwlab run \"$DATA/squeeze.cc\" --ldflags -lz --preempt prologue,adaptive "
      "--gap 1ms --deadline 20s --json a.json");
  const std::vector<RunRecord> runs = read_runs("a.json");
  EXPECT_EQ(runs.size(), 2);
  for (const RunRecord& run : runs) {
    EXPECT_EQ(run.ended_by, EndedBy::kFinished) << run.error;
    EXPECT_EQ(run.metrics.at("round_trips"), 10);
    EXPECT_FALSE(run.stops.empty());
  }
}

TEST_F(OwnCode, ItsHoldoutIsNamedByFileAndLine) {
  write("s.toml", "workloads = ['my.cc']\npreempt = ['prologue', 'loop']\nruns = 1\nstops = 3");
  write("my.cc", R"(#include <stwlab/stwlab.h>
    void mine(stw::Workload&) {
      stw::go("culprit", [] { for (volatile long x = 0;;) x = x + 1; });
    }
    STW_WORKLOAD(mine, "");)");
  // The sweep finds the file beside itself, wherever it is run from.
  EXPECT_TRUE(mentions(succeed("mkdir sub; cd sub; stwlab sweep ../s.toml --out ../out"),
                       "culprit my.cc:3 (no safepoint)"));
  for (const RunRecord& run : read_runs("out/results.json")) {
    EXPECT_EQ(run.outcome, run.preempt == "loop" ? Outcome::kOk : Outcome::kHeldUp);
  }
}

TEST_F(OwnCode, ABuiltInIsCompiledAgainForAnotherPollSpacing) {
  succeed("stwlab run chunks --preempt loop --poll-spacing 1 --set ms=1 --stops 3 --gap 1ms");
  EXPECT_EQ(succeed("ls cache/*.so | wc -l"), "1\n");
}

TEST_F(OwnCode, ABuiltInThatHasNotBeenBuiltIsCompiledFromItsSource) {
  const std::string table = succeed(R"sh(built=$(dirname "$(command -v stwlab)")/..
      mkdir -p copy/bin copy/lib/stwlab
      cp "$built/bin/stwlab" copy/bin
      ln -s "$built/include" copy
      ln -s "$built/lib/libstwlab.so" copy/lib
      ln -s "$built"/lib/stwlab/* copy/lib/stwlab
      rm copy/lib/stwlab/workloads
      copy/bin/stwlab run idle --preempt prologue --stops 3 --gap 1ms)sh");
  EXPECT_TRUE(mentions(table, "idle"));
  EXPECT_EQ(succeed("ls cache/*.so | wc -l"), "1\n");
}

TEST_F(OwnCode, TheCompilerSpeaksForItself) {
  write("bad.cc", "\nint x = nonsense;");
  const Answer answer = shell("stwlab run bad.cc");
  EXPECT_EQ(answer.status, 2);
  EXPECT_TRUE(mentions(answer.err, "bad.cc:2:9: error:"));

  write("NONE.CC", "int x;");
  refuse("stwlab run NONE.CC --preempt none", {"declares no workload"});
  refuse("stwlab run missing.cc", {"missing.cc", "No such file"});
}

}  // namespace
}  // namespace stw::lab
