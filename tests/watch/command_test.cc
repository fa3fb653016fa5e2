// `stwlab watch` on client.cc. $DATA is the folder of its builds.
#include <algorithm>
#include <csignal>
#include <span>
#include <sstream>

#include "tests/lab/command.h"

namespace stw::lab {
namespace {

struct Planted {
  std::uint32_t cycle = 0;
  std::uint64_t thread = 0;
  int line = 0;
};

std::vector<Planted> planted_in(const std::string& output) {
  std::vector<Planted> all;
  std::istringstream lines(output);
  for (Planted one; lines >> one.cycle >> one.thread >> one.line;) all.push_back(one);
  return all;
}

bool names(const RunRecord& run, const Planted& truth, Cause cause) {
  const std::optional<Holdout>& holdout = run.stops.at(truth.cycle - 1).holdout;
  return holdout && holdout->goroutine == truth.thread && holdout->cause == cause &&
         holdout->line == truth.line && holdout->file.ends_with("client.cc");
}

class Watch : public CommandTest {
 protected:
  RunRecord only_run() const { return read_runs("out.json").at(0); }

  // Starts a scene in a process group of its own, with its input on descriptor 3, and goes on once
  // `file` mentions `text`.
  static std::string start_until(const char* scene, const char* text, const char* file) {
    return fmt::format(
        "mkfifo input; set -m; stwlab watch --json out.json -- \"$DATA/client\" {} <input >output "
        "2>errors & set +m; exec 3>input; until grep -qs '{}' {}; do sleep 0.02; done; ",
        scene, text, file);
  }
};

TEST_F(Watch, RecordsEveryCollectionWithEveryThread) {
  const Answer answer = shell("stwlab watch --json out.json -- \"$DATA/client\" collect 50");
  ASSERT_EQ(answer.status, 0) << answer.err;
  EXPECT_TRUE(mentions(answer.err, "time-to-safepoint"));
  const RunRecord run = only_run();
  // Boehm's own count, which includes the collection that starts it.
  EXPECT_EQ(answer.out, fmt::format("{}\n", run.stops.size()));
  ASSERT_GT(run.stops.size(), 50U);
  for (const StopRecord& stop : std::span(run.stops).last(50)) {
    EXPECT_EQ(stop.work.cycle, &stop - run.stops.data() + 1);
    EXPECT_EQ(stop.pause_ns, stop.ttsp_ns + stop.stopped_ns + stop.restart_ns);
    EXPECT_GT(stop.work.mark_ns, 0);
    EXPECT_LE(stop.work.mark_ns, stop.stopped_ns);
    EXPECT_EQ(stop.running_ps, 2);
    for (const ProcessorRecord& p : stop.ps) {
      if (p.activity == Activity::kRequesting) continue;
      EXPECT_GT(p.arrived_ns, 0);
      EXPECT_LE(p.arrived_ns, stop.ttsp_ns);
      // The program may exit before a thread has noted its last restart.
      if (&stop == &run.stops.back()) continue;
      EXPECT_GE(p.resumed_ns, stop.ttsp_ns + stop.stopped_ns);
      EXPECT_TRUE(p.name.starts_with("first[") || p.name.starts_with("second[")) << p.name;
    }
  }
}

TEST_F(Watch, NamesPlantedHoldouts) {
  const auto planted =
      planted_in(succeed("stwlab watch --json out.json -- \"$DATA/client\" plant 100"));
  ASSERT_EQ(planted.size(), 100U);
  const RunRecord run = only_run();
  EXPECT_GE(std::count_if(planted.begin(), planted.end(),
                          [&](const Planted& one) { return names(run, one, Cause::kNoSafepoint); }),
            99)
      << read(".stderr");
  EXPECT_TRUE(mentions(read(".stderr"), "suspend signal blocked"));
}

TEST_F(Watch, GivesTheObjectAndOffsetWithoutDebugInformation) {
  const Planted truth =
      planted_in(succeed("stwlab watch --json out.json -- \"$DATA/stripped\" plant 1")).at(0);
  const Holdout holdout = only_run().stops.at(truth.cycle - 1).holdout.value();
  EXPECT_EQ(holdout.goroutine, truth.thread);
  ASSERT_TRUE(holdout.function.starts_with("stripped+0x")) << holdout.function;
  EXPECT_TRUE(mentions(succeed("addr2line -e \"$DATA/client\" " + split(holdout.function, '+')[1]),
                       fmt::format("client.cc:{}", truth.line)));
}

TEST_F(Watch, NamesASyscallThatNoSignalInterrupts) {
  const auto planted =
      planted_in(succeed("stwlab watch --json out.json -- \"$DATA/client\" kernel 20"));
  const RunRecord run = only_run();
  // A collection may miss the call, which nothing can make wait for it.
  EXPECT_TRUE(std::any_of(planted.begin(), planted.end(), [&](const Planted& one) {
    return names(run, one, Cause::kForeignCode);
  })) << read(".stderr");
}

TEST_F(Watch, ChangesNothingThatTheProgramSees) {
  for (const std::string setting : {"", "--ignore-signal=CHLD,XFSZ,INT --block-signal=USR1"}) {
    const Answer alone = shell("env " + setting + " \"$DATA/client\" introspect 7 <<<x");
    const Answer watched = shell(
        "env " + setting + " stwlab watch --json out.json -- \"$DATA/client\" introspect 7 <<<x");
    EXPECT_TRUE(mentions(alone.out, "callbacks 1 1"));
    EXPECT_EQ(watched.out, alone.out);
    EXPECT_EQ(watched.status, 7);
    EXPECT_EQ(only_run().stops.size(), 4U);
  }
}

TEST_F(Watch, PassesArgumentsOnAsTheyAre) {
  EXPECT_EQ(shell("stwlab watch -- printf '%s|' '[a,b]' '' -- --json ++").out,
            "[a,b]||--|--json|++|");
  refuse("stwlab watch guile -c 1", {"after --"});
  refuse("stwlab watch --", {"after --"});
  refuse("stwlab watch --runs 0 -- true", {"--runs"});
}

TEST_F(Watch, ReportsAHangWhileItLasts) {
  succeed(start_until("hang", "in .*sleep_on_input", "errors") + "echo >&3; wait $!");
  const Planted truth = planted_in(read("output")).at(0);
  EXPECT_TRUE(mentions(read("errors"), "a stop has been waiting"));
  const RunRecord run = only_run();
  EXPECT_TRUE(names(run, truth, Cause::kBlocked)) << read("errors");
  EXPECT_FALSE(run.stops.back().timed_out);
}

TEST_F(Watch, KeepsAStopThatNeverEndedAsALowerBound) {
  const Answer answer =
      shell(start_until("hang", "has been waiting", "errors") + "kill -INT -- -$!; wait $!");
  EXPECT_EQ(answer.status, 128 + SIGINT);
  const RunRecord run = only_run();
  EXPECT_EQ(run.outcome, Outcome::kHeldUp);
  ASSERT_EQ(run.stops.size(), 3U);
  EXPECT_TRUE(run.stops.back().timed_out);
  EXPECT_GE(run.stops.back().ttsp_ns, 1'000'000'000);
  EXPECT_TRUE(names(run, planted_in(read("output")).at(0), Cause::kBlocked)) << read("errors");
}

TEST_F(Watch, PassesASignalOnAndKeepsTheStops) {
  EXPECT_EQ(shell(start_until("wait 5", ".", "output") + "kill $!; wait $!").status, 128 + SIGTERM);
  EXPECT_EQ(only_run().stops.size(), 6U);
}

TEST_F(Watch, KeepsTheStopsOfAProgramThatCrashes) {
  const char* script =
      "ulimit -c 0; stwlab watch --json out.json -- \"$DATA/client\" crash 5; exit";
  EXPECT_EQ(shell(script).status, 128 + SIGSEGV);
  EXPECT_EQ(only_run().stops.size(), 6U);
  EXPECT_TRUE(mentions(succeed("stwlab show out.json"), "killed by SIGSEGV"));
}

TEST_F(Watch, RecordsOneProcessAndCountsTheOthers) {
  succeed(R"(stwlab watch --json out.json -- sh -c '"$0" fork 2; "$0" collect 9' "$DATA/client")");
  EXPECT_EQ(only_run().stops.size(), 3U);
  EXPECT_EQ(only_run().metrics["other_processes"], 2);
}

TEST_F(Watch, CountsTheCollectionsThatItMisses) {
  succeed("stwlab watch --json out.json -- \"$DATA/client\" unseen 5");
  EXPECT_EQ(only_run().metrics["missed_stops"], 5);
}

TEST_F(Watch, ItsFilesGoIntoTheOtherCommands) {
  succeed(
      "for side in old new; do stwlab watch --runs 2 --json $side.json --csv $side.csv "
      "--trace $side.trace --log $side.log --scene -- \"$DATA/client\" collect 3; done");
  EXPECT_EQ(read_runs("new.json").size(), 2U);
  EXPECT_GT(read_runs("new.json").at(0).cpu_ns, 0);
  EXPECT_EQ(read_runs("new.json").at(0).collector_cpu_ns, std::nullopt);
  EXPECT_EQ(split(trim(read("new.csv")), '\n').size(), 1U + 2 * 4);
  EXPECT_TRUE(mentions(read("new.trace"), "standing still"));
  EXPECT_TRUE(mentions(succeed("stwlab compare old.json new.json"), "n=2+2"));
  succeed("stwlab report old.json new.json --out page");
  EXPECT_TRUE(mentions(read("page/index.html"), "The longest stop of client"));
}

TEST_F(Watch, SaysWhyThereIsNothingToWatch) {
  const auto expect_refusal = [&](const std::string& program, const char* reason) {
    write("out.json", "kept");
    const Answer answer = shell("stwlab watch --json out.json -- " + program);
    EXPECT_EQ(answer.status, 2) << program;
    EXPECT_TRUE(mentions(answer.err, reason));
    EXPECT_EQ(read("out.json"), "kept");
  };
  expect_refusal("true", "has not loaded libgc");
  expect_refusal("\"$DATA/client\" nothing", "has not started it");
  expect_refusal("./missing", "cannot start");
  // glibc links this one statically, everywhere.
  expect_refusal("/sbin/ldconfig --version", "linked statically");
  if (fs::exists(STWLAB_TEST_DATA "/self_contained")) {
    expect_refusal("\"$DATA/self_contained\" collect 1", "Boehm linked in statically");
  }
  EXPECT_EQ(shell("stwlab watch -- sh -c 'exit 9'").status, 9);
}

}  // namespace
}  // namespace stw::lab
