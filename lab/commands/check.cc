#include "lab/check/checks.h"
#include "lab/commands/commands.h"

namespace stw::lab {
namespace {

void print_heading(const Subject& subject, const RunRecord& request) {
  const std::string from = subject.word == subject.name ? "" : " from " + subject.word;
  const std::string partner = subject.is_policy ? "with the collector " + request.gc
                                                : "under the policy " + request.preempt;
  put(stdout, printable(fmt::format("The {} {}{}, {}:", subject.is_policy ? "policy" : "collector",
                                    subject.name, from, partner)) +
                  "\n");
}

void print_finding(const std::string& description, const Finding& finding) {
  constexpr std::array kGrades{"ok", "skipped", "FAILED"};
  std::string text =
      fmt::format("  {:<8} {}", kGrades.at(static_cast<std::size_t>(finding.grade)), description);
  if (finding.grade == Grade::kSkipped) text += " (" + finding.reason + ")";
  if (finding.grade == Grade::kFailed) {
    for (const std::string& line : split(trim(finding.reason), '\n')) {
      text += "\n             " + printable(line);
    }
  }
  put(stdout, text + "\n");
  std::fflush(stdout);
}

// Returns whether no check failed.
bool check_subject(const Subject& subject) {
  const std::vector<PlannedCell> checks = checks_for(subject);
  print_heading(subject, checks.front().request);
  std::map<Grade, std::size_t> counts;
  bool hung = false;
  for (const PlannedCell& check : checks) {
    // What hangs one check is likely to hang the rest, and each would take most of a minute.
    const Finding finding =
        hung ? Finding{Grade::kSkipped, "an earlier check hung"} : run_check(check);
    hung = hung || finding.hung;
    ++counts[finding.grade];
    print_finding(check.declared.description, finding);
  }
  put(stdout, fmt::format("{} passed, {} failed, {} skipped.\n", counts[Grade::kPassed],
                          counts[Grade::kFailed], counts[Grade::kSkipped]));
  return counts[Grade::kFailed] == 0;
}

}  // namespace

int check_command(const Strings& words) {
  catch_interruptions();
  std::vector<Subject> subjects;
  for (const std::string& word : words) {
    for (const Subject& subject : subjects_named(word)) subjects.push_back(subject);
  }
  bool all_passed = true;
  for (const Subject& subject : subjects) {
    if (&subject != subjects.data()) put(stdout, "\n");
    if (!check_subject(subject)) all_passed = false;
  }
  return all_passed ? kMeasured : kFault;
}

}  // namespace stw::lab
