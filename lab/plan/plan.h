// An experiment, checked and compiled: its cells, and the order of their runs.
#pragma once

#include "lab/plan/choices.h"

namespace stw::lab {

inline constexpr std::size_t kMaxCells = 10'000;
inline constexpr std::size_t kMaxRuns = 100'000;

struct PlannedCell {
  RunRecord request;  // all that is known before it runs
  Source source;
  Build build;
  Module module;
  WorkloadInfo declared;
  Reach reach;                     // that its policy claims
  std::vector<OwnFile> own_files;  // of its policy and its collector, where they are not built in
  Strings arguments = {};          // a program's
};

// One load at one placement, for --cost: its baseline, and then its policies.
using TimedLoad = std::vector<PlannedCell>;
using TimedRound = std::vector<TimedLoad>;

struct Job {
  const PlannedCell* cell;
  std::uint64_t seed;
  std::string id;
};

struct Plan {
  std::vector<PlannedCell> cells;
  std::vector<TimedRound> timed;
  std::int64_t runs = 1;
  std::uint64_t seed = 1;

  bool has_program() const;
  // The jobs come in rounds, each a fresh shuffle of every cell, so that drift in the machine
  // affects all cells alike. The timed runs of a round follow, with those of one load together.
  std::vector<Job> jobs() const;
};

// Throws BadInput for any mistake in it.
Plan make_plan(const Experiment& experiment, bool trace = false);

}  // namespace stw::lab
