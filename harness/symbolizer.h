#pragma once

#include <stwlab/records.h>

#include <optional>
#include <unordered_map>
#include <vector>

#include "harness/unwinder.h"

namespace stw::harness {

struct Backtrace {
  std::vector<Frame> frames;  // innermost first, with inlined calls
  std::optional<Frame> own;   // the innermost in the workload's own files
  std::string inlined_in;     // the outermost of the workload's functions that `own` is inlined in
  bool has_checks = true;     // false if the innermost function was compiled without any
};

class Symbolizer {
 public:
  Backtrace backtrace(const rt::StackSnapshot& snapshot);

 private:
  const std::vector<Frame>& frames_at(std::uintptr_t address);

  bool has_checks_at(std::uintptr_t address);

  Unwinder unwinder_;
  std::unordered_map<std::uintptr_t, std::vector<Frame>> known_;
  std::unordered_map<std::uintptr_t, bool> checked_;
};

// With the one Symbolizer of the process.
Backtrace backtrace_of(const rt::StackSnapshot& snapshot);

}  // namespace stw::harness
