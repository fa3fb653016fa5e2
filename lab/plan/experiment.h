// What the user asked to have measured, still as words. The command line and a sweep file both
// give one, so that they have the same keys and the same checks.
#pragma once

#include <stwlab/run.h>

#include <map>

#include "lab/plan/modules.h"

namespace stw::lab {

using Words = std::vector<Word>;
using WordsByKey = std::map<std::string, Words, std::less<>>;

enum class Kind : std::uint8_t { kName, kCount, kReal, kDuration, kSize, kSwitch, kFlags };

struct Option {
  std::string name;
  Kind kind;
  std::string help;
  std::string setting = {};  // its key among a run's settings, if it is one
  Value fallback = std::int64_t{0};
  double min = 0;
  double max = 0;

  // What to give format_setting(), which goes by the ending of a key.
  std::string unit_key() const;
  Value parse(const Word& word) const;
};

const std::vector<Option>& options();
const Option& option_named(std::string_view name);

struct Experiment {
  Words workloads;
  std::vector<Source> shipped_workloads;  // files of ours that no word names, such as the checks
  WordsByKey options;
  WordsByKey params;
  std::optional<Word> executable;     // a program that is named by this, and not by its source
  std::optional<Word> build_command;  // which makes `executable`
  std::vector<Strings> arguments;     // each list gives every program a cell
  fs::path directory = ".";           // against which relative paths count
  std::string origin;                 // the sweep file, if any
  std::int64_t default_runs = 1;
};

// Adds each item of a comma-separated list.
void add_list(Words& words, const Word& list);
void add_option(Experiment& experiment, const Option& option, const Word& word);
// From KEY=VALUE[,VALUE...].
void add_assignment(Experiment& experiment, const Word& assignment);

Experiment read_sweep_file(const fs::path& path);

// Throws unless `value` lies within those of the bounds that are given.
void check_range(const Word& word, std::string_view key, const Value& value,
                 const std::optional<Value>& min, const std::optional<Value>& max);

}  // namespace stw::lab
