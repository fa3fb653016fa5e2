// The conformance checks of a policy or a collector. Their loads are in workloads/conformance.
#pragma once

#include "lab/plan/plan.h"

namespace stw::lab {

// What is being checked.
struct Subject {
  bool is_policy = false;
  std::string name;
  std::string word;  // that chooses it: its name, or the path of its file
};

// One for each policy and collector that has this name, or that this file registers. Throws
// BadInput, or std::runtime_error if the file crashes or hangs as it loads.
std::vector<Subject> subjects_named(const std::string& word);

// Compiles the loads, and gives a cell for each check that concerns the subject.
std::vector<PlannedCell> checks_for(const Subject& subject);

enum class Grade : std::uint8_t { kPassed, kSkipped, kFailed };

struct Finding {
  Grade grade = Grade::kPassed;
  std::string reason = {};
  bool hung = false;
};

// Runs the check in a process of its own, unless it is beyond the reach that the policy claims.
Finding run_check(const PlannedCell& check);

}  // namespace stw::lab
