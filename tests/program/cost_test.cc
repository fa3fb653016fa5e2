// `stwlab run --cost`, on programs.
#include "lab/analysis/cost.h"

#include "tests/program/program_test.h"

namespace stw::lab {
namespace {

class ProgramCost : public ProgramTest {
 protected:
  ProgramCost() {
    make_directory(directory_ / "placed");
    write("placed/other.c", "double other(double x) { return x + 1; }");
    // It prints the offset of a function in its page, and whether that begins with a check.
    write("placed/main.c", R"(
        #include <math.h>
        #include <stdio.h>
        #include <string.h>
        double other(double x);
        int main(int argc, char** argv) {
          printf("%lu %s\n", (unsigned long)other % 4096,
                 memchr((void*)other, 0x64, 5) ? "checked" : "bare");
          return cos(other(argc)) > 1;
        })");
  }

  void expect_baseline_and_placements(const std::string& words) const {
    const std::string output = succeed(
        "cd placed; stwlab run --cost --placements 3 --preempt prologue --json ../r.json " + words);
    const Strings lines = split(trim(output), '\n');
    const std::vector<RunRecord> runs = read_runs("r.json");
    ASSERT_EQ(runs.size(), 1U + 2 * 3);
    ASSERT_EQ(lines.size(), runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      EXPECT_TRUE(lines[i].ends_with(runs[i].preempt == kBaseline ? "bare" : "checked")) << output;
      EXPECT_TRUE(runs[i].cpu_ns.has_value());
    }
    EXPECT_GE(std::set(lines.begin(), lines.end()).size(), 6U) << output;

    Dataset dataset;
    dataset.add_file(directory_ / "r.json");
    dataset.sort();
    const Cost cost = costs(dataset).at(0);
    EXPECT_EQ(cost.placements, 3U) << cost.problem;
    EXPECT_EQ(cost.cell, dataset.cells().at(0));
  }
};

TEST_F(ProgramCost, RelinksAFileWithTheSourcesAndLibrariesInItsFlags) {
  expect_baseline_and_placements("main.c --cxxflags 'other.c -lm'");
}

TEST_F(ProgramCost, RebuildsAProject) {
  expect_baseline_and_placements(
      "--build 'cc -O2 -c main.c other.c && cc main.o other.o -lm -o app' -- ./app");
}

TEST_F(ProgramCost, RefusesAnExecutable) {
  refuse("stwlab cc echo.c -o echo && stwlab run --cost -- ./echo", {"--cost", "built already"});
}

}  // namespace
}  // namespace stw::lab
