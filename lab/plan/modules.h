// From a built-in workload's name, or from any source file, to a module that the runner can load.
#pragma once

#include <stwlab/run.h>

#include "lab/support/process.h"
#include "lab/support/units.h"

namespace stw::lab {

enum class SourceKind : std::uint8_t {
  kModule,       // a workload, a policy or a collector, for the runner to load
  kProgramFile,  // one file with its own main
  kProject,      // an executable that `build_command` makes
  kExecutable,   // one that the user has built with `stwlab cc`
};

struct Source {
  std::string built_in;  // its name; empty for the user's own file
  fs::path directory;    // where the compiler runs
  fs::path file;         // as records name it
  SourceKind kind = SourceKind::kModule;
  std::string build_command = {};

  bool is_program() const { return kind != SourceKind::kModule; }
};

inline Strings instrumentations() { return {"entry", "loop", "page", "hotspot", "patch"}; }
// In place of an instrumentation: without the plug-in, as a policy or a collector is compiled.
inline constexpr const char* kUnchecked = "unchecked";

// As a poll spacing: counted loops get no polls.
inline constexpr const char* kNeverPoll = "never";
// The value of the option, as a Build holds it.
inline std::string spacing_text(const Value& spacing) {
  const auto* count = std::get_if<std::int64_t>(&spacing);
  return count == nullptr ? kNeverPoll : *count == 0 ? "" : std::to_string(*count);
}

struct Build {
  std::string instrumentation = "entry";
  std::string poll_spacing;  // as the plug-in takes it; empty for its default
  std::string cxxflags;
  std::string ldflags;
  // The next two are for --cost. A baseline has the plug-in's barriers, and none of its checks.
  bool is_baseline = false;
  std::optional<std::uint64_t> placement = {};

  bool operator==(const Build&) const = default;
};

struct Module {
  fs::path path;
  std::string source_hash;
  std::string warnings;          // the compiler's
  Strings library_folders = {};  // where a project's build left shared libraries
};

// The hash of libstwlab.so and the plug-in, and so of every built-in policy and collector.
const std::string& runtime_hash();

// The folder that holds workloads/, with the source of every built-in workload.
inline fs::path shipped_sources() { return support_directory() / "src"; }
// Includes those that have not been built, which module_for() compiles from their source.
Strings built_in_names();
// Judges by the extension alone.
bool is_cxx_source(const fs::path& file);
inline bool is_c_source(const fs::path& file) { return file.extension() == ".c"; }
// Throws BadInput if `workload` is neither a built-in nor a source file.
Source find_source(const Word& workload, const fs::path& directory);
// Compiles it, unless the build or the cache has it already. Safe to call from several threads.
Module module_for(const Source& source, const Build& build);
// The same for `count` placements, from `first` on.
std::vector<Module> placed_modules(const Source& source, Build build, std::uint64_t first,
                                   std::size_t count);

// What came of loading a module in a process of its own.
struct Loading {
  Declarations declared = {};
  std::optional<Exit> failure = {};  // how the process ended, if it crashed or hung
};

Loading try_loading(const Source& source, const Module& module, std::chrono::seconds time_limit);
// Throws unless the module loads, declares a workload, and registers nothing else.
std::vector<WorkloadInfo> declarations_of(const Source& source, const Module& module);

}  // namespace stw::lab
