// Programs of one file, and the compilers alone.
#include <stwlab/run.h>

#include <algorithm>
#include <set>

#include "tests/program/program_test.h"

namespace stw::lab {
namespace {

using ProgramFile = ProgramTest;

constexpr const char* kStretch = "project/lib/stretch.h";

// Of the threads that some stop found running.
std::set<std::string> names_of_threads(const RunRecord& run) {
  std::set<std::string> names;
  for (const StopRecord& stop : run.stops) {
    for (const ProcessorRecord& p : stop.ps) {
      if (p.activity == Activity::kRunning && !p.name.empty()) names.insert(p.name);
    }
  }
  return names;
}

TEST_F(ProgramFile, RunsUnderEveryPolicyAndBlamesAPthreadsLoop) {
  const std::vector<RunRecord> runs = measure("pthreads.c --deadline 1m");
  ASSERT_EQ(runs.size(), policies().size());
  for (const RunRecord& run : runs) {
    SCOPED_TRACE(run.preempt);
    EXPECT_TRUE(run.program);
    EXPECT_EQ(run.workload, "pthreads");
    EXPECT_EQ(run.outcome, Outcome::kOk);
    EXPECT_EQ(run.ended_by, EndedBy::kFinished);
    EXPECT_EQ(run.procs, 2);
    if (run.preempt == "prologue") {
      EXPECT_TRUE(blames(run, kStretch));
    }
  }
}

TEST_F(ProgramFile, BlamesTheLoopOfAStandardThread) {
  const RunRecord run = measure("threads.cc --preempt prologue").at(0);
  EXPECT_TRUE(blames(run, kStretch));
  EXPECT_TRUE(names_of_threads(run).contains("std::thread"));
}

TEST_F(ProgramFile, BlamesTheLoopOfAnOpenMpWorker) {
  EXPECT_TRUE(blames(measure("openmp.c --cxxflags -fopenmp --preempt prologue").at(0), kStretch));
}

TEST_F(ProgramFile, WaitsHoldNoStopUp) {
  // The threads wait for longer than the run lasts, so a stop that waited for one would time out.
  const RunRecord run =
      measure("waits.c --preempt prologue --stops 20 --watch 200ms --deadline 10s").at(0);
  EXPECT_EQ(run.outcome, Outcome::kOk);
  EXPECT_EQ(run.ended_by, EndedBy::kStops);
  EXPECT_FALSE(run.stops.empty());
  EXPECT_TRUE(std::ranges::none_of(run.stops, &StopRecord::timed_out));
}

TEST_F(ProgramFile, AWaitEndsHoweverItIsLeft) {
  for (const char* way : {"longjmp", "setcontext", "throw", "cancel"}) {
    const RunRecord run = measure(fmt::format("escapes.cc --preempt prologue -- {}", way)).at(0);
    EXPECT_TRUE(blames(run, kStretch)) << way;
  }
  const RunRecord run =
      measure("escapes.cc --preempt prologue --stops 20 --watch 200ms --deadline 10s -- inside")
          .at(0);
  EXPECT_EQ(run.outcome, Outcome::kOk);
  EXPECT_TRUE(std::ranges::none_of(run.stops, &StopRecord::timed_out));
}

TEST_F(ProgramFile, AThreadHasItsOwnNameOrThatOfItsFirstFunction) {
  std::set<std::string> names = names_of_threads(measure("named.c --preempt prologue").at(0));
  names.erase("main");
  EXPECT_EQ(names, (std::set<std::string>{"my name", "nameless", "standard"}));

  const std::string scene = succeed("stwlab show runs.json --scene");
  EXPECT_TRUE(mentions(scene, "  requester "));
  EXPECT_FALSE(mentions(scene, "P0 collector"));
}

TEST_F(ProgramFile, ThreadLocalPointersAreRoots) {
  const auto runs = measure("thread_locals.c --preempt prologue --gc boehm,parallel --verify-heap");
  ASSERT_EQ(runs.size(), 2U);
  for (const RunRecord& run : runs) EXPECT_EQ(run.outcome, Outcome::kOk) << run.gc;
}

TEST_F(ProgramFile, AnOwnCollectorWithABarrierFailsTheRunByName) {
  const Answer answer = shell(
      "stwlab run echo.c --preempt prologue --json r.json "
      "--gc \"$DATA/../../../examples/collector/incremental.cc\" -- 0 loud");
  EXPECT_EQ(answer.status, 1);
  EXPECT_FALSE(mentions(answer.out, "<loud>"));
  EXPECT_TRUE(mentions(read_runs("r.json").at(0).error, "the collector 'incremental'"));
}

TEST_F(ProgramFile, KeepsItsArgumentsInputAndOutput) {
  const std::string run = "stwlab run echo.c --preempt prologue --runs 2 ";
  EXPECT_EQ(succeed("echo piped | " + run + "--json r.json -- 0 'a b' '' [c,d]"),
            "<a b><><[c,d]>piped\n<a b><><[c,d]>piped\n");
  EXPECT_EQ(value_of<std::string>(read_runs("r.json").at(0).params, "args"), "0 'a b' '' '[c,d]'");

  write("input", "skipped\nfiled\n");
  EXPECT_EQ(succeed("{ read -r; " + run + "-- 0; } <input"), "filed\nfiled\n");
  // More than a pipe holds.
  EXPECT_EQ(succeed("seq 50000 | " + run + "-- 0 | cmp - <(seq 50000; seq 50000)"), "");

  const Answer answer = shell(run + "--json - -- 0 loud >out.json");
  EXPECT_TRUE(mentions(answer.err, "<loud>"));
  EXPECT_EQ(read_runs("out.json").size(), 2U);
}

TEST_F(ProgramFile, AnEndlessInputThatIsNotReadHoldsNothingUp) {
  write("deaf.c", "int main(void) { return 0; }");
  succeed("yes | stwlab run deaf.c --preempt prologue --runs 2");
  succeed("mkfifo silent; stwlab run deaf.c --preempt prologue --runs 2 <>silent");
}

TEST_F(ProgramFile, AFailureIsAFailedRun) {
  const Answer answer = shell("stwlab run echo.c --preempt prologue --json r.json -- 3");
  EXPECT_EQ(answer.status, 1);
  EXPECT_TRUE(mentions(answer.err, "exited with status 3"));
  EXPECT_EQ(read_runs("r.json").at(0).outcome, Outcome::kFailed);

  write("quits.c", "#include <unistd.h>\nint main(int count, char** words) { _exit(count - 1); }");
  refuse("stwlab run quits.c --preempt prologue", {"without being measured", "_exit"});
  EXPECT_EQ(shell("stwlab run quits.c --preempt prologue -- one").status, 1);
}

TEST_F(ProgramFile, EachListOfArgumentsInASweepIsACell) {
  write("sweep.toml",
        "workloads = ['echo.c']\npreempt = 'signal'\nruns = 1\nargs = ['0 a', '0 b']\n");
  const std::string table = succeed("stwlab sweep sweep.toml --out out");
  EXPECT_TRUE(mentions(table, "echo args=0 a"));
  EXPECT_TRUE(mentions(table, "echo args=0 b"));
  EXPECT_TRUE(mentions(shell("stwlab sweep sweep.toml --out out").err, "2 of 2 runs done"));
}

TEST_F(ProgramFile, RefusesWhatCannotApply) {
  refuse("stwlab run echo.c --procs 4", {"--procs", "its own threads"});
  refuse("stwlab run echo.c --gc boehm,concurrent", {"--gc", "'concurrent'", "write barrier"});
  refuse("stwlab run idle -- 1", {"takes arguments"});
  refuse("stwlab run -- /bin/true", {"has no checks"});
  refuse("stwlab run --build make", {"needs a program"});
  refuse("stwlab cc --instrumentation=all echo.c", {"entry, loop, page, hotspot, patch"});
  refuse("stwlab cc -static echo.c", {"-static"});
}

TEST_F(ProgramFile, TheCompilersAloneMakeAProgramThatRunsEitherWay) {
  EXPECT_TRUE(mentions(succeed("stwlab cc --version"), "Free Software Foundation"));
  EXPECT_EQ(succeed("echo text | stwlab cc -E -P -"), "text\n");
  write("empty.S", "");
  write("old.cc", "int old() { return 0; }\n");
  const std::string strict = " --instrumentation=page -Wall -Wextra -pedantic -Werror ";
  EXPECT_EQ(succeed("exec 2>&1; stwlab c++" + strict + "-std=c++98 -c old.cc && stwlab cc" +
                    strict + "-Wa,--noexecstack -c empty.S && stwlab cc" + strict +
                    "-std=c89 -flto -s echo.c old.o empty.o -o app"),
            "");
  EXPECT_EQ(succeed("./app 0 alone"), "<alone>");

  const std::vector<RunRecord> runs = measure("-- ./app 0");
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs[0].preempt, "page");
  refuse("stwlab run --preempt loop -- ./app 0", {"--instrumentation=loop"});
}

TEST_F(ProgramFile, AWorkloadLinksCheckedC) {
  write("main.cc", R"(#include <stwlab/stwlab.h>
extern "C" void work(void);
void mixed(stw::Workload&) { stw::go([] { for (;;) work(); }); }
STW_WORKLOAD(mixed, "Calls C");)");
  const RunRecord run = measure(
                            "main.cc --cxxflags '-Werror project/lib/work.c' --preempt prologue "
                            "--stops 50 --watch 100ms")
                            .at(0);
  EXPECT_TRUE(blames(run, kStretch));
}

}  // namespace
}  // namespace stw::lab
