#pragma once

#include <gtest/gtest.h>

#include "lab/support/process.h"

namespace stw::lab {

struct Answer {
  int status = -1;
  std::string out;
  std::string err;
};

testing::AssertionResult mentions(const std::string& text, const std::string& wanted);

// A run whose forced stops took these times to safepoint, and paused 1000 ns longer.
RunRecord made_run(const std::vector<std::int64_t>& ttsp_ns,
                   const std::string& preempt = "prologue");

// Runs the real command in a fresh folder, whose name has a space in it.
class CommandTest : public testing::Test {
 protected:
  CommandTest();
  ~CommandTest() override;

  // In `script`, stwlab is the command under test, and $DATA the folder of fixtures.
  Answer shell(const std::string& script) const;
  // Expects status 0.
  std::string succeed(const std::string& script) const;
  // Expects status 2, and one line with each of these in it.
  void refuse(const std::string& script, const Strings& wanted) const;

  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;
  void write_runs(const std::string& name, const std::vector<RunRecord>& runs,
                  const Values& context = {}) const;
  std::vector<RunRecord> read_runs(const std::string& name) const;

  fs::path directory_;
};

}  // namespace stw::lab
