// How the yardstick judges and shows figures. No peer runs here.
#include <gtest/gtest.h>

#include <set>

#include "bench/yardstick/tables.h"

namespace stw::bench {
namespace {

using Figures = std::vector<double>;

const Side kOurs{Program::kStwlab, "load"};
const Side kGo{Program::kGo126, "load"};
const Side kOcaml{Program::kOcaml, "load"};

class Yardstick : public testing::Test {
 protected:
  void ran(const Side& side, const Figures& figures) {
    trials[side].clear();
    for (const double figure : figures) {
      trials[side].push_back({{{"wall_ns", figure}, {"checksum", 7}}, figure == kHang});
    }
  }

  Finding finding(Target target, const Figures& ours, double theirs = 100) {
    row.target = target;
    ran(kOurs, ours);
    ran(kGo, Figures(ours.size(), theirs));
    return judge(row, trials).finding;
  }

  std::string ratios() const { return ratio_table({judge(row, trials)}, trials).markdown(); }
  std::string headline() const {
    return headline_table({{"row", "The load"}}, {judge(row, trials)}).markdown();
  }

  Row row{"row", "wall_ns", kOurs, {kGo, kOcaml}, at_most(1), "subject"};
  Trials trials;
};

testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

TEST_F(Yardstick, AnIntervalThatSpansTheTargetIsNotMet) {
  EXPECT_EQ(finding(at_most(0.5), {10, 10, 10, 10, 10, 50}), Finding::kMet);
  EXPECT_EQ(finding(at_most(0.5), {51, 60, 60, 60, 60, 60}), Finding::kMissed);
  EXPECT_EQ(finding(at_most(0.5), {49, 60, 60, 60, 60, 60}), Finding::kUnclear);
  EXPECT_EQ(finding(at_most(0.5), {10, 10, 10, 10, 10, 51}), Finding::kUnclear);
  EXPECT_TRUE(has(ratios(), "| 0.1 | 0.1 to 0.51 | 1/2 | unclear |"));
}

TEST_F(Yardstick, EveryKindOfTargetNeedsTheWholeInterval) {
  const Target agree{Target::kAgreeWithin, 0.25};
  EXPECT_EQ(finding(agree, {80, 100, 100, 100, 100, 120}), Finding::kMet);
  EXPECT_EQ(finding(agree, {70, 100, 100, 100, 100, 120}), Finding::kUnclear);
  EXPECT_EQ(finding(agree, {80, 100, 100, 100, 100, 130}), Finding::kUnclear);
  EXPECT_EQ(finding(agree, {10, 10, 10, 10, 10, 70}), Finding::kMissed);

  const Target ours_small{Target::kOursAtMost, 20};
  EXPECT_EQ(finding(ours_small, {10, 10, 10, 10, 10, 20}), Finding::kMet);
  EXPECT_EQ(finding(ours_small, {10, 10, 10, 10, 10, 21}), Finding::kUnclear);

  const Target both_small{Target::kBothAtMost, 150};
  EXPECT_EQ(finding(both_small, {10, 10, 10, 10, 10, 10}), Finding::kMet);
  EXPECT_EQ(finding(both_small, {10, 10, 10, 10, 10, 200}), Finding::kUnclear);
  EXPECT_EQ(finding(both_small, {10, 10, 10, 10, 10, 10}, 200), Finding::kMissed);
}

TEST_F(Yardstick, TwoHangsAgreeButBeatNothing) {
  const Figures hangs(6, kHang);
  EXPECT_EQ(finding({Target::kAgreeWithin, 0.25}, hangs, kHang), Finding::kMet);
  EXPECT_EQ(finding({Target::kAgreeWithin, 0.25}, hangs), Finding::kMissed);
  EXPECT_EQ(finding(at_most(1), hangs, kHang), Finding::kMissed);
  EXPECT_EQ(finding(at_most(1), Figures(6, 10), kHang), Finding::kMet);
}

TEST_F(Yardstick, TheRatioIsAgainstTheBestPeerAndNotTheFloor) {
  row.floor = Side{Program::kMalloc, "load"};
  ran(kOurs, {40, 400, 40});
  ran(kGo, {100, 1, 100});
  ran(kOcaml, {20, 200, 20});
  ran(*row.floor, {15, 15, 15});
  EXPECT_TRUE(has(ratios(), "| row | 40ns | 20ns | OCaml 5 | 15ns | 2 | 2 to 2 | 1 | MISSED |"));
  EXPECT_TRUE(has(headline(), "| The load | 40ns | 20ns, OCaml 5 | 2 | loses |"));
  EXPECT_TRUE(has(table_of_every_side({row}, trials).markdown(),
                  "| subject | 40ns | 100ns | 20ns | 15ns |"));
}

TEST_F(Yardstick, AHeadlineWinsOnlyWithItsWholeInterval) {
  finding(at_most(1), {10, 10, 99});
  EXPECT_TRUE(has(headline(), "| wins |"));
  finding(at_most(1), {10, 10, 101});
  EXPECT_TRUE(has(headline(), "| too close to call |"));
}

TEST_F(Yardstick, AMissingPeerIsNamed) {
  EXPECT_EQ(judge(row, trials).finding, Finding::kSkipped);
  EXPECT_TRUE(has(ratios(), "| skipped | Go 1.26; OCaml 5 |"));
  finding(at_most(1), {10});
  EXPECT_TRUE(has(ratios(), "| met | OCaml 5 |"));
  EXPECT_TRUE(has(headline(), "| wins | OCaml 5 |"));
}

TEST_F(Yardstick, APeerThatFailsOrDoesOtherWorkFailsTheRow) {
  finding(at_most(1), {10, 10});
  ran(kOcaml, {500, 500});
  trials[kOcaml][1].figures["checksum"] = 8;
  EXPECT_TRUE(has(ratios(), "FAILED: OCaml 5 did other work"));
  trials[kOcaml][1].figures.erase("checksum");
  EXPECT_TRUE(has(ratios(), "FAILED: OCaml 5 did other work"));
  trials[kOcaml][1] = {};
  EXPECT_TRUE(has(ratios(), "FAILED: OCaml 5 gave no wall"));
}

TEST_F(Yardstick, OnlyTheMarkedPartOfAReadmeIsReplaced) {
  const std::string readme = "a\n<!-- yardstick -->\nold\n<!-- /yardstick -->\nb\n";
  const std::string replaced = "a\n<!-- yardstick -->\n\nnew\n\n<!-- /yardstick -->\nb\n";
  EXPECT_EQ(splice(readme, "new\n"), replaced);
  EXPECT_EQ(splice(replaced, "new\n"), replaced);
  EXPECT_EQ(splice("a\n<!-- yardstick -->\nold\n", "new\n"), std::nullopt);
  EXPECT_EQ(splice("<!-- /yardstick -->\n", "new\n"), std::nullopt);
}

TEST_F(Yardstick, RowsHaveDistinctNamesThatTheHeadlinesKnow) {
  std::set<std::string> names;
  for (const Page& page : all_pages()) {
    for (const Section& section : page.sections) {
      for (const Row& each : section.rows) EXPECT_TRUE(names.insert(each.name).second) << each.name;
    }
  }
  for (const Headline& line : headlines()) EXPECT_TRUE(names.contains(line.row)) << line.row;
}

}  // namespace
}  // namespace stw::bench
