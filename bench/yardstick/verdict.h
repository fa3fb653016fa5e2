// From a row's trials to a line of its table.
#pragma once

#include <map>
#include <vector>

#include "bench/yardstick/contestants.h"
#include "lab/support/table.h"

namespace stw::bench {

// Each command's trials, in the order of the rounds.
using Trials = std::map<Command, std::vector<Trial>>;

struct Verdict {
  std::string row;
  std::string ours;
  std::string theirs;
  std::string peer;
  std::string ratio;
  std::string interval;
  std::string target;
  std::string result;   // met, MISSED, FAILED, or empty where there is no target
  bool failed = false;  // a trial gave no figure
};

Verdict judge(const Row& row, const Trials& trials);
lab::Table tabulate(const std::vector<Verdict>& verdicts);

}  // namespace stw::bench
