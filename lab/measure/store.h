// The folder of a sweep.
//
// A finished run first becomes a file of its own in journal/. From time to time, and at the end,
// those are folded into results.json and only then removed. Every file appears by a rename, so
// after a kill or a full disk each finished run is in one place or both. Shards that share the
// folder take turns through a lock. A sweep that is under way also holds a lock on a file that is
// named after its plan, which keeps any other sweep out.
#pragma once

#include <chrono>
#include <set>

#include "lab/support/files.h"
#include "records/result_file.h"

namespace stw::lab {

class Store {
 public:
  explicit Store(const fs::path& directory);

  fs::path results() const { return directory_ / "results.json"; }
  // Throws BadInput if a sweep with another plan is using the folder.
  void claim(const std::string& plan_hash);
  // The outcome of each run that is there, by its id.
  std::map<std::string, Outcome> outcomes() const;
  // It replaces a run of the same id that crashed or hung.
  void add(const RunRecord& run);
  // `context` serves if there is no run to take one from.
  void fold(const Values& context);

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<fs::path> journal_files(std::string_view extension = ".run") const;

  fs::path directory_;
  File claim_;
  Clock::time_point next_fold_;
};

}  // namespace stw::lab
