// The policies and collectors that an experiment names: built-in ones, and the user's own files.
#pragma once

#include "lab/plan/experiment.h"
#include "lab/plan/modules.h"

namespace stw::lab {

// A file that registers a policy or a collector, compiled. Only the runner ever loads it, so that
// its crash cannot take the command down.
struct OwnFile {
  Source source;
  Module module;
  Loading loading;
};

// Throws BadInput if the file cannot be read, does not compile, or registers nothing.
OwnFile load_own_file(const Word& file, const fs::path& directory);
// The error of a file whose loading has failed.
std::string describe_lost_loading(const OwnFile& file);

// One value of --preempt or --gc. A file that failed to load could not give its name, so it goes
// by its path, and each of its runs is recorded as lost.
struct Choice : Registered {
  std::optional<OwnFile> own = {};  // absent for a built-in

  // What a run's record says of the file, if there is one.
  std::optional<OwnSource> recorded_source() const;
};

struct Choices {
  std::vector<Choice> policies;
  std::vector<Choice> collectors;

  // `run` must have been made from these choices.
  const Choice& policy_of(const RunRecord& run) const;
  const Choice& collector_of(const RunRecord& run) const;
};

// In the order given, without repeats. Throws BadInput for an unknown name, a file of the wrong
// kind, or a file that takes a name which is in use.
Choices choices_of(const Experiment& experiment);

}  // namespace stw::lab
