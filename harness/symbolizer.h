#pragma once

#include <stwlab/records.h>

#include <optional>
#include <unordered_map>
#include <vector>

#include "harness/unwinder.h"

namespace stw::harness {

// What debug information calls the top of a project that was built in a copy. Its files are named
// from there, in whichever folder the compiler ran. A debugger that is started there finds them
// too.
inline constexpr const char* kProjectFolder = "/proc/self/cwd";

struct Backtrace {
  std::vector<Frame> frames;  // innermost first, with inlined calls
  std::optional<Frame> own;   // the innermost in the workload's own files
  std::string inlined_in;     // the outermost of the workload's functions that `own` is inlined in
  bool has_checks = true;     // false if the innermost function was compiled without any
};

class Symbolizer {
 public:
  Symbolizer() = default;
  // For another process, as with Unwinder.
  explicit Symbolizer(std::string maps) : unwinder_(std::move(maps)) {}

  // Only for this process, whose code map says which code is the workload's.
  Backtrace backtrace(const rt::StackSnapshot& snapshot);

  // Innermost first: the calls that were inlined there, and then the function that holds them.
  const std::vector<Frame>& frames_at(std::uintptr_t address);
  Unwinder& unwinder() { return unwinder_; }

 private:
  bool has_checks_at(std::uintptr_t address);

  Unwinder unwinder_;
  std::unordered_map<std::uintptr_t, std::vector<Frame>> known_;
  std::unordered_map<std::uintptr_t, bool> checked_;
};

// False for the headers of the system, of the compiler and of stwlab, and for no file at all.
bool is_workload_file(const std::string& file);

// With the one Symbolizer of the process.
Backtrace backtrace_of(const rt::StackSnapshot& snapshot);

}  // namespace stw::harness
