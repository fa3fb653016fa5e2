// The user's own policy or collector, as a file for --preempt or --gc.
#include "tests/lab/command.h"

namespace stw::lab {
namespace {

constexpr const char* kBriefly = " --stops 3 --gap 1ms --deadline 20s";

class OwnPolicy : public CommandTest {
 protected:
  // `more_traits` and `body` go into the class, and `after` at the end of the file.
  void write_policy(const std::string& file, const std::string& name,
                    const std::string& more_traits = "", const std::string& body = "",
                    const std::string& after = "") const {
    write(file, fmt::format(R"(#include <stwlab/policy.h>
        #include <unistd.h>
        struct Mine final : stw::rt::TrippingPolicy {{
          Mine() : TrippingPolicy({{.name = "{}"{}}}) {{}}
          {}
        }};
        STW_POLICY(Mine);
        {})",
                            name, more_traits, body, after));
  }

  Answer run(const std::string& arguments) const {
    return shell("stwlab run " + arguments + kBriefly);
  }

  std::map<std::string, RunRecord> runs_by_policy(const std::string& file) const {
    std::map<std::string, RunRecord> runs;
    for (const RunRecord& each : read_runs(file)) runs[each.preempt] = each;
    return runs;
  }

  static RunRecord made_own_run(const std::string& name, const std::string& hash, std::int64_t ns) {
    RunRecord made = made_run({ns}, name);
    made.preempt_source = OwnSource{name + ".cc", hash, "entry", Reach::kOwnCode};
    return made;
  }
};

TEST_F(OwnPolicy, NamesItselfAndChoosesTheWorkloadsChecks) {
  write_policy("my file.cc", "mine", R"(, .reach = stw::Reach::kLoops, .instrumentation = "loop")");
  const Answer answer = run("spin --preempt 'signal,./my file.cc,my file.cc' --json a.json");
  ASSERT_EQ(answer.status, 0) << answer.err;
  EXPECT_TRUE(mentions(answer.out, " mine "));
  ASSERT_EQ(read_runs("a.json").size(), 2);

  auto runs = runs_by_policy("a.json");
  EXPECT_FALSE(runs["signal"].preempt_source);
  // Only the polls of the `loop` build can have stopped this workload.
  EXPECT_EQ(runs["mine"].outcome, Outcome::kOk);
  EXPECT_EQ(runs["mine"].requests.size(), 3);
  const OwnSource source = runs["mine"].preempt_source.value_or(OwnSource{});
  EXPECT_EQ(source.file, "my file.cc");
  EXPECT_EQ(source.reach, Reach::kLoops);
  refuse("stwlab run spin --preempt 'my file.cc' --json 'my file.cc'", {"is an input too"});
}

TEST_F(OwnPolicy, ASweepFindsItsFilesAndResumesOnlyWithTheSameVersion) {
  succeed("mkdir sub; cp \"$DATA/../../../examples/collector/serial.cc\" sub");
  write("sub/trait.h", "");
  write_policy("sub/p.cc", "mine", "", "", "#include \"trait.h\"");
  write("sub/s.toml",
        "workloads = ['calls']\npreempt = ['p.cc']\ngc = ['./serial.cc']\nruns = 1\nstops = 3\n"
        "gap = '1ms'\ndeadline = '20s'");
  const std::string sweep = "stwlab sweep sub/s.toml --out out";
  EXPECT_TRUE(mentions(succeed(sweep), "serial"));
  const RunRecord done = read_runs("out/results.json").at(0);
  EXPECT_EQ(done.gc_source.value_or(OwnSource{}).file, "serial.cc");
  EXPECT_GE(done.metrics.at("collections"), 1);
  EXPECT_TRUE(mentions(shell(sweep).err, "resuming: 1 of 1"));

  write("sub/trait.h", "// edited");
  refuse(sweep, {"would not make"});
  write("sub/trait.h", "");
  refuse("echo >>sub/serial.cc; " + sweep, {"would not make"});
}

TEST_F(OwnPolicy, TwoVersionsAreNeverPooledAndCanBeCompared) {
  write_runs("old.json", {made_own_run("mine", "aaaaaaaa00000000", 1000)});
  write_runs("new.json", {made_own_run("mine", "bbbbbbbb00000000", 5000)});
  EXPECT_FALSE(mentions(succeed("stwlab show old.json"), "mine@"));
  const std::string both = succeed("stwlab show old.json new.json --json both.json --csv both.csv");
  EXPECT_TRUE(mentions(both, "mine@aaaaaaaa is one version of mine.cc"));
  EXPECT_TRUE(mentions(both, "mine@bbbbbbbb is one version of mine.cc"));
  EXPECT_TRUE(mentions(read("both.csv"), ",bbbbbbbb00000000,,\n"));

  EXPECT_TRUE(mentions(succeed("stwlab compare old.json new.json"),
                       "preempt=mine@aaaaaaaa became preempt=mine@bbbbbbbb"));
  const std::string matched = succeed("stwlab compare both.json new.json");
  EXPECT_TRUE(mentions(matched, "mine@aaaaaaaa: only in the old file"));
  EXPECT_FALSE(mentions(matched, "became"));
}

TEST_F(OwnPolicy, EachHasAStyleOfItsOwnInFigures) {
  write_runs("a.json", {made_own_run("first", "a", 1000), made_own_run("second", "b", 2000),
                        made_own_run("second", "c", 3000), made_run({4000})});
  succeed("stwlab report a.json --out out");
  const std::string script = read("out/overview.gp");
  // A script has @ as the escape \100, so that gnuplot expands no macro.
  for (const char* name : {"\"first\"", "\"second\\100b\"", "\"second\\100c\"", "\"prologue\""}) {
    EXPECT_TRUE(mentions(script, name));
  }
  EXPECT_EQ(succeed("grep -o 'point lc rgb \"#[0-9a-f]*' out/overview.gp | sort -u | wc -l"),
            "4\n");
}

TEST_F(OwnPolicy, AdviceGoesByItsReach) {
  RunRecord late = made_run({50'000'000});
  const Spell spell{50'000'000, Cause::kNoSafepoint, Code::kUnchecked, "f", "load.cc", 7, ""};
  late.stops[0].holdout = Holdout{1, "worker", Cause::kNoSafepoint, "f", "load.cc", 7, {}, {spell}};
  RunRecord far = made_own_run("far", "a", 1000);
  RunRecord near = made_own_run("near", "b", 1000);
  near.preempt_source = OwnSource{"near.cc", "b", "loop", Reach::kLoops};
  far.workload = near.workload = "other";
  write_runs("a.json", {late, far, near});
  EXPECT_TRUE(mentions(succeed("stwlab show a.json"), "Or use one of signal, adaptive, far."));
}

TEST_F(OwnPolicy, MistakesAreExplained) {
  write("bad.cc", "\nint x = nonsense;");
  const Answer answer = run("calls --gc bad.cc");
  EXPECT_EQ(answer.status, 2);
  EXPECT_TRUE(mentions(answer.err, "bad.cc:2:9: error:"));

  write("empty.cc", "");
  refuse("stwlab run calls --preempt empty.cc", {"--preempt", "empty.cc", "STW_POLICY"});
  refuse("stwlab run calls --gc missing.cc", {"--gc", "missing.cc", "No such file"});
  write_policy("a.cc", "mine");
  refuse("stwlab run calls --gc a.cc", {"a.cc", "no collector", "give it to --preempt"});
  refuse("stwlab run a.cc --preempt none", {"a.cc", "as a workload", "--preempt"});
  refuse("cp a.cc b.cc; stwlab run calls --preempt a.cc,b.cc", {"'b.cc'", "'mine'", "'a.cc'"});
  write_policy("a.cc", "signal");
  refuse("stwlab run calls --preempt a.cc", {"a.cc", "'signal'", "choose another name"});
  write_policy("a.cc", "mine", R"(, .instrumentation = "loops")");
  refuse("stwlab run calls --preempt a.cc", {"a.cc", "'loops'", "entry, loop, page"});
}

TEST_F(OwnPolicy, ItsCrashOrHangIsRecordedAgainstItAndTheOthersGoOn) {
  write_policy("running.cc", "running", "", "void withdraw() override { __builtin_trap(); }");
  write_policy("loading.cc", "never", "", "", "int crash = (__builtin_trap(), 0);");
  write("stuck.cc", "#include <unistd.h>\nint hang = pause();");
  const Answer answer =
      run("calls --preempt running.cc,loading.cc,stuck.cc,prologue --json a.json");
  EXPECT_EQ(answer.status, 1);
  EXPECT_TRUE(mentions(answer.err, "crashed under running, with running.cc"));
  EXPECT_TRUE(
      mentions(answer.err, "while loading.cc was loading, the process was killed by SIGILL"));

  auto runs = runs_by_policy("a.json");
  EXPECT_EQ(runs["running"].outcome, Outcome::kCrashed);
  EXPECT_EQ(runs["loading.cc"].outcome, Outcome::kCrashed);
  EXPECT_EQ(runs["stuck.cc"].outcome, Outcome::kHung);
  EXPECT_EQ(runs["prologue"].requests.size(), 3);

  const Answer checked = shell("stwlab check loading.cc");
  EXPECT_EQ(checked.status, 1);
  EXPECT_TRUE(mentions(checked.err, "while loading.cc was loading"));
}

}  // namespace
}  // namespace stw::lab
