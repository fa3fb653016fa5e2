#include "tests/program/program_test.h"

namespace stw::lab {

ProgramTest::ProgramTest() { fs::copy(STWLAB_TEST_DATA, directory_, fs::copy_options::recursive); }

std::vector<RunRecord> ProgramTest::measure(const std::string& words) const {
  succeed("stwlab run --json runs.json " + words);
  return read_runs("runs.json");
}

testing::AssertionResult ProgramTest::blames(const RunRecord& run, const std::string& file) {
  Strings seen;
  for (const SourceLine& line : run.source_lines) {
    if (line.file == file && line.text.ends_with("// the holdout"))
      return testing::AssertionSuccess();
    seen.push_back(fmt::format("{}:{}", line.file, line.line));
  }
  return testing::AssertionFailure() << "the lines blamed are: " << join(seen);
}

}  // namespace stw::lab
