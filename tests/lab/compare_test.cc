#include "tests/lab/command.h"

namespace stw::lab {
namespace {

class Compare : public CommandTest {
 protected:
  // One run of one stop for each time.
  static std::vector<RunRecord> runs(const std::vector<std::int64_t>& times) {
    std::vector<RunRecord> all;
    all.reserve(times.size());
    for (const std::int64_t ns : times) all.push_back(made_run({ns}));
    return all;
  }

  Answer against(const std::vector<RunRecord>& new_runs, const std::string& options) const {
    write_runs("old.json", runs({1000, 1010, 990, 1000}));
    write_runs("new.json", new_runs);
    return shell("stwlab compare old.json new.json " + options);
  }
};

TEST_F(Compare, GatesOnASignificantRisePastTheLimit) {
  const std::vector<RunRecord> slower = runs({1500, 1510, 1490, 1500});
  const Answer answer = against(slower, "--fail-above 10%");
  EXPECT_EQ(answer.status, 3);
  EXPECT_TRUE(mentions(answer.out, "+50.0%  (p=0.029 n=4+4)"));
  EXPECT_EQ(against(slower, "--fail-above 60").status, 0);
  EXPECT_EQ(against(slower, "").status, 0);
  EXPECT_EQ(against(runs({500, 510, 490, 500}), "--fail-above 10").status, 0);
}

TEST_F(Compare, NoiseIsNoChange) {
  const Answer answer = against(runs({900, 5000, 6000, 7000}), "--fail-above 10");
  EXPECT_EQ(answer.status, 0);
  EXPECT_TRUE(mentions(answer.out, "~  (p=0."));
}

TEST_F(Compare, ANewTimeOutIsARegression) {
  EXPECT_EQ(against(runs({1'000'000'000}), "").status, 3);
  EXPECT_EQ(shell("stwlab compare new.json new.json").status, 0);
}

TEST_F(Compare, TwoLowerBoundsShowNoRegression) {
  std::vector<RunRecord> bounds =
      runs({1'000'000'000, 1'000'000'000, 1'000'000'000, 1'000'000'000});
  write_runs("new.json", bounds);
  for (RunRecord& run : bounds) run.settings["deadline_ns"] = std::int64_t{200'000'000};
  write_runs("old.json", bounds);
  EXPECT_TRUE(
      mentions(succeed("stwlab compare old.json new.json --fail-above 10"), "only lower bounds"));
}

TEST_F(Compare, AGateThatCouldNotFailDoesNotPass) {
  const Answer few = against(runs({5000, 5000, 5000}), "--fail-above 10");
  EXPECT_EQ(few.status, 2);
  EXPECT_TRUE(mentions(few.err, "4 runs a side"));
  EXPECT_EQ(against({made_run({1000}, "loop")}, "--fail-above 10").status, 2);

  std::vector<RunRecord> crashed = runs({1000, 1000, 1000, 1000, 1000});
  crashed[0].outcome = Outcome::kCrashed;
  EXPECT_EQ(against(crashed, "--fail-above 10").status, 1);
}

TEST_F(Compare, MatchesCellsAcrossAnEditOfTheSource) {
  std::vector<RunRecord> edited = runs({1500, 1510, 1490, 1500});
  for (RunRecord& run : edited) run.source_hash = "edited";
  const Answer answer = against(edited, "--fail-above 10");
  EXPECT_EQ(answer.status, 3);
  EXPECT_TRUE(mentions(answer.out, "became source=edited"));
}

}  // namespace
}  // namespace stw::lab
