// One run, as the result file holds it. docs/formats.md describes each field.
#pragma once

#include <array>
#include <string_view>

#include "records/declarations.h"

namespace stw::lab {

using detail::ParamInfo;
using detail::ParamType;
using detail::Value;
using detail::Values;
using detail::WorkloadInfo;

struct SourceLine {
  std::string file;
  int line = 0;
  std::string text;
};

// The file from which a run took the user's own policy or collector.
struct OwnSource {
  std::string file;
  std::string hash;
  // These two are a policy's traits, kept so that a report does not need the file.
  std::string instrumentation = {};
  std::optional<Reach> reach = {};
};

// In place of a policy's name, for the runs of a build without checks that --cost compares with.
inline constexpr const char* kBaseline = "unchecked";

struct RunRecord : detail::WorkloadResult {
  std::string id;  // equal for the same cell, seed and source: how a sweep knows what is done
  std::string workload;
  Values params;
  std::vector<std::string> derived_params;  // those that followed from the number of Ps
  Values param_help;                        // as the workload declares it, for the axes of figures
  std::string preempt;
  std::string gc;
  std::optional<OwnSource> preempt_source;  // absent for a built-in policy
  std::optional<OwnSource> gc_source;       // absent for a built-in collector
  std::uint64_t seed = 0;
  // Only a run that --cost adds has one: the number from which its code's layout was drawn.
  std::optional<std::uint64_t> placement;
  Values settings;
  std::vector<std::string> derived_settings;  // those that the run chose for itself
  bool endless = false;                       // the workload is declared so
  bool program = false;                       // with its own main and threads, which `procs` counts
  std::string source_hash;
  std::string runtime_hash;  // of the library and the plug-in
  std::string build;         // as build_flavour() gives it
  Values context;  // of the machine; the file stores it only where it differs from the file's
  std::int64_t steal_ns = 0;
  std::vector<SourceLine> source_lines;  // those that its holdouts name
  std::vector<SourceLine> stack_lines;   // the further ones that only their stacks name
};

// A policy or a collector. Only a policy has an instrumentation and a reach.
struct Registered {
  std::string name;
  std::string instrumentation = {};
  std::optional<Reach> reach = {};
};

// What a module adds to the process that loads it.
struct Declarations {
  std::vector<WorkloadInfo> workloads;
  std::vector<Registered> policies;
  std::vector<Registered> collectors;
};

inline bool is_fault(Outcome outcome) {
  return outcome != Outcome::kOk && outcome != Outcome::kHeldUp;
}

// Its process died or was killed, which may have been the machine's doing.
inline bool is_lost(Outcome outcome) {
  return outcome == Outcome::kCrashed || outcome == Outcome::kHung;
}

// The value under `key`, or T{} if there is none of that type. An integer serves as a double.
template <class T>
T value_of(const Values& values, std::string_view key) {
  const auto found = values.find(key);
  if (found == values.end()) return {};
  if (const T* value = std::get_if<T>(&found->second)) return *value;
  if constexpr (std::is_same_v<T, double>) {
    return static_cast<double>(value_of<std::int64_t>(values, key));
  }
  return {};
}

// What each enumerator is called in files and tables, in the order of its declaration.
constexpr auto names_of(StopReason) { return std::array{"forced", "heap"}; }
constexpr auto names_of(Cause) {
  return std::array{"not-asked", "no-safepoint", "foreign-code", "runtime",
                    "blocked",   "off-cpu",      "page-fault",   "unknown"};
}
constexpr auto names_of(Code) {
  return std::array{"unknown", "checked", "unchecked", "library", "kernel", "asleep", "runtime"};
}
constexpr auto names_of(Activity) {
  return std::array{"idle", "requesting", "running", "runtime", "syscall", "stopped"};
}
constexpr auto names_of(Phase) {
  return std::array{"none", "collect", "start-marking", "finish-marking"};
}
constexpr auto names_of(StallKind) {
  return std::array{"assist", "sweep", "allocation", "root-scan"};
}
constexpr auto names_of(Outcome) {
  return std::array{"ok", "held-up", "failed", "crashed", "hung"};
}
constexpr auto names_of(EndedBy) {
  return std::array{"stops", "finished", "duration", "heap-limit"};
}
constexpr auto names_of(TraceKind) {
  return std::array{"goroutine", "syscall", "mark", "hand-off", "signal-sent", "signal-refused"};
}
constexpr auto names_of(Reach) {
  return std::array{"runtime-calls", "function-entries", "loops", "own-code", "anywhere"};
}
constexpr auto names_of(ParamType) { return std::array{"bool", "integer", "real", "text"}; }

template <class Enum>
std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

}  // namespace stw::lab
