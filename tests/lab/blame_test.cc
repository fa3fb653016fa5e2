// Who is blamed, what is advised, and that no table looks healthier than its run.
#include "lab/analysis/places.h"
#include "tests/lab/command.h"

namespace stw::lab {
namespace {

constexpr std::int64_t kMs = 1'000'000;

Spell at_line(std::int64_t until_ns, int line, const char* function = "f",
              Code code = Code::kChecked) {
  const Cause cause = code == Code::kLibrary ? Cause::kForeignCode : Cause::kNoSafepoint;
  return {until_ns, cause, code, function, "my.cc", line, ""};
}

// Each stop is held up by its spells, of which the first is its main place.
RunRecord late_run(const std::vector<std::vector<Spell>>& stops,
                   const std::string& preempt = "prologue") {
  std::vector<std::int64_t> waits;
  waits.reserve(stops.size());
  for (const std::vector<Spell>& spells : stops) waits.push_back(spells.back().until_ns);
  RunRecord run = made_run(waits, preempt);
  for (std::size_t i = 0; i < stops.size(); ++i) {
    const Spell& main = stops[i].front();
    run.stops[i].holdout = {1, "g", main.cause, main.function, main.file, main.line, {}, stops[i]};
  }
  return run;
}

class Blame : public CommandTest {
 protected:
  std::string show(const std::vector<RunRecord>& runs) const {
    write_runs("a.json", runs);
    return succeed("stwlab show a.json");
  }
};

TEST_F(Blame, AStopsWaitingIsSharedAmongItsLinesAsRequestsMeetThem) {
  RunRecord run = late_run({{at_line(7 * kMs, 6), at_line(10 * kMs, 7)}});
  for (std::int64_t left = kMs / 20; left < 10 * kMs; left += kMs / 10)
    run.requests.push_back({0, left, false, 0});
  const std::string out = show({run});
  EXPECT_TRUE(mentions(out, "49% my.cc:6"));
  EXPECT_TRUE(mentions(out, "51% my.cc:7"));
  EXPECT_TRUE(mentions(out, "10ms in 1 stop"));
}

TEST_F(Blame, AnInterpretersLinesTakeOnePlace) {
  std::vector<std::vector<Spell>> stops{{at_line(kMs, 200, "helper")}};
  for (int line = 1; line <= 30; ++line) stops.push_back({at_line(2 * kMs, line, "interpret")});
  const std::string out = show({late_run(stops)});
  EXPECT_TRUE(mentions(out, "60ms in 30 stops"));
  EXPECT_TRUE(mentions(out, "in 25 more lines"));
  EXPECT_TRUE(mentions(out, "2. g my.cc:200"));
}

TEST_F(Blame, TwoLoopsOfOneFunctionAreRankedApart) {
  const std::string out = show({late_run({{at_line(3 * kMs, 10), at_line(5 * kMs, 11)},
                                          {at_line(2 * kMs, 20), at_line(3 * kMs, 21)}})});
  EXPECT_TRUE(mentions(out, "1. g my.cc:10 (no safepoint): 5.0ms"));
  EXPECT_TRUE(mentions(out, "2. g my.cc:20 (no safepoint): 3.0ms"));
}

TEST_F(Blame, AdviceNamesOnlyPoliciesThatWouldHelp) {
  const auto in = [](Code code) { return late_run({{at_line(9 * kMs, 5, "f", code)}}); };
  EXPECT_TRUE(
      mentions(show({in(Code::kChecked)}), "one of loop, page, hotspot, patch, signal, adaptive."));
  EXPECT_TRUE(mentions(show({in(Code::kUnchecked)}), "one of signal, adaptive."));
  EXPECT_TRUE(mentions(show({in(Code::kLibrary)}), "one of adaptive."));
  EXPECT_FALSE(mentions(show({in(Code::kKernel)}), "adaptive"));

  // A loop of short calls, which polls cure and a signal keeps missing.
  const std::vector<Spell> short_calls{at_line(9 * kMs, 5, "f", Code::kLibrary),
                                       at_line(10 * kMs, 5)};
  const std::string out = show(
      {late_run({short_calls}), made_run({1000}, "loop"), late_run({{short_calls[0]}}, "signal")});
  EXPECT_TRUE(mentions(out, "cured by loop. Also made for it: page, hotspot, patch, adaptive."));
  EXPECT_FALSE(mentions(out, "smaller pieces"));
}

TEST_F(Blame, ALongStopDuringSetUpIsShownWithItsLine) {
  RunRecord run = made_run({1000});
  run.warmup_stops = late_run({{at_line(300 * kMs, 5)}}).stops;
  run.source_lines = {{"my.cc", 5, "while (loading) {}"}};
  EXPECT_TRUE(
      mentions(show({run}), "waited 300ms for g my.cc:5 (no safepoint): while (loading) {}"));
}

TEST_F(Blame, ALongStopThatServedNoRequestIsShownToo) {
  RunRecord run = late_run({{at_line(1000, 4)}, {at_line(30 * kMs, 5)}});
  run.requests = {{0, 1000, false, 0}};
  EXPECT_TRUE(mentions(show({run}), "a stop waited 30ms for g my.cc:5"));
}

TEST_F(Blame, StallsShowWhenTheyTakeMuchOfTheRun) {
  RunRecord run = made_run({1000});
  run.wall_ns = 100 * kMs;
  run.stalls = {{0, kMs, 0, StallKind::kAssist}};
  EXPECT_FALSE(mentions(show({run}), "stalled"));
  run.stalls = {{0, 60 * kMs, 0, StallKind::kAllocation},
                {50 * kMs, 47 * kMs, 1, StallKind::kAssist}};
  EXPECT_TRUE(mentions(show({run}), " 97%"));
}

TEST_F(Blame, ACellWithoutStopsStaysInTheFigures) {
  RunRecord empty = made_run({}, "loop");
  empty.workload = "quiet";
  EXPECT_TRUE(mentions(show({made_run({1000}), empty}), "the heap asked for no stop"));
  succeed("stwlab report a.json --out r");
  EXPECT_TRUE(mentions(read("r/overview.svg"), "loop: the heap asked for no stop"));
}

class RealBlame : public CommandTest {
 protected:
  // A shared library of the C `source`, with the frame pointers that Ubuntu's have.
  void make_library(const std::string& name, const std::string& source) const {
    write(name + ".c", source);
    succeed(
        fmt::format("c++ -xc -O2 -fno-omit-frame-pointer -shared -fPIC {0}.c -o lib{0}.so", name));
  }

  std::string run(const std::string& load, const std::string& options,
                  const std::string& preload = "") const {
    return succeed(fmt::format(
        "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='{}' stwlab run \"$DATA/culprits.cc\" "
        "--set load={} --gc none --stops 20 --gap 30ms --deadline 20s --json a.json {}",
        preload, load, options));
  }

  // Most of the waiting has this cause, on the line that is marked with the load's name.
  void expect_blamed(const std::string& load, Cause cause) const {
    const RunRecord run = read_runs("a.json").at(0);
    int line = 0;
    for (const SourceLine& source : run.source_lines) {
      if (source.text.ends_with("// " + load)) line = source.line;
    }
    std::int64_t surplus_ns = 0;
    for (const StopRecord& stop : run.stops) {
      const bool is_right =
          stop.holdout && stop.holdout->cause == cause && stop.holdout->line == line;
      surplus_ns += is_right ? stop.ttsp_ns : -stop.ttsp_ns;
    }
    EXPECT_GT(line, 0);
    EXPECT_GT(surplus_ns, 0);
  }
};

TEST_F(RealBlame, AnyNumberOfSleepersIsBlocked) {
  EXPECT_TRUE(mentions(run("sleeping", "--preempt prologue --procs 24"), "several late threads"));
  expect_blamed("sleeping", Cause::kBlocked);
}

TEST_F(RealBlame, ASleepInALibraryWithFramePointersHasItsLine) {
  make_library("nap", R"(
    long nap(void) {
      long time[2] = {0, 20000000}, result;
      volatile char* pad = __builtin_alloca(time[1] % 7 + 64);
      __asm__ volatile("syscall" : "=a"(result) : "a"(35), "D"(time), "S"(0), "r"(pad) : "rcx", "r11", "memory");
      return result;
    })");
  run("napping", "--preempt prologue --procs 2");
  expect_blamed("napping", Cause::kBlocked);
}

TEST_F(RealBlame, ACpuClockThatTicksEveryTenMillisecondsHidesNoLoop) {
  make_library("tick", R"(
    #include <dlfcn.h>
    #include <time.h>
    int clock_gettime(clockid_t clock, struct timespec* time) {
      static int (*next)(clockid_t, struct timespec*);
      if (!next) next = dlsym((void*)-1, "clock_gettime");
      const int error = next(clock, time);
      if (clock < 0) time->tv_nsec -= time->tv_nsec % 10000000;
      return error;
    })");
  run("crunching", "--preempt prologue --procs 2", "./libtick.so");
  expect_blamed("crunching", Cause::kNoSafepoint);
}

TEST_F(RealBlame, ASlowMprotectIsTheStoppersOwn) {
  make_library("slow", R"(
    #include <sys/syscall.h>
    #include <unistd.h>
    int mprotect(void* page, size_t bytes, int protection) {
      if (bytes == 4096 && protection == 0) usleep(10000);
      return syscall(SYS_mprotect, page, bytes, protection);
    })");
  EXPECT_TRUE(mentions(run("crunching", "--preempt page --procs 2", "./libslow.so"),
                       "1. the stopper's own mprotect"));
}

TEST_F(RealBlame, ABusyPlainThreadIsReportedInPlaceOfAFigure) {
  EXPECT_TRUE(mentions(run("threaded", "--preempt prologue --procs 2"), "only plain threads ran"));
  // This period keeps sysmon busy, which is no thread of the program's.
  const std::string out =
      run("crunching", "--preempt prologue --procs 2 --sysmon-period 1us --torture");
  EXPECT_FALSE(mentions(out, "threads"));
}

TEST_F(RealBlame, ExitEndsTheRunWithItsStops) {
  const Answer answer = shell(
      "stwlab run \"$DATA/culprits.cc\" --set load=exiting,failing --preempt prologue --stops 0 "
      "--json a.json");
  EXPECT_EQ(answer.status, 1);
  EXPECT_TRUE(mentions(answer.err, "exit(3)"));
  for (const RunRecord& run : read_runs("a.json")) {
    EXPECT_EQ(run.outcome,
              run.params.at("load") == Value("exiting") ? Outcome::kOk : Outcome::kFailed);
    EXPECT_EQ(run.stops.size() + run.warmup_stops.size(), 1);
  }
}

}  // namespace
}  // namespace stw::lab
