#pragma once

#include "tests/lab/command.h"

namespace stw::lab {

// Its folder starts with a copy of the fixtures.
class ProgramTest : public CommandTest {
 protected:
  ProgramTest();

  // Runs `stwlab run` with these words, expects success, and returns the records.
  std::vector<RunRecord> measure(const std::string& words) const;
  // Whether a stop waited for the line of `file` that is marked "the holdout".
  static testing::AssertionResult blames(const RunRecord& run, const std::string& file);
};

}  // namespace stw::lab
