// What makes two runs the same cell. Only runs of equal identity are pooled.
#pragma once

#include "lab/support/text.h"

namespace stw::lab {

// Dimensions sort in this order, and cells by their dimensions.
enum class Aspect : std::uint8_t {
  kWorkload,
  kMachine,
  kSource,
  kParam,
  kSetting,
  kProcs,
  kCollector,
  kPolicy,
};

struct Dimension {
  Aspect aspect;
  std::string key;

  bool operator==(const Dimension&) const = default;
  bool operator<(const Dimension& other) const {
    return aspect != other.aspect ? aspect < other.aspect : key < other.key;
  }

  // As the user types it: "ms", "time-slice", "procs".
  std::string name() const;
  // "ms=20", "time-slice=10ms".
  std::string describe(const Value& value) const;
};

inline const Dimension kWorkload{Aspect::kWorkload, "workload"};
inline const Dimension kMachine{Aspect::kMachine, "machine"};
inline const Dimension kRuntime{Aspect::kMachine, "runtime"};
inline const Dimension kBuild{Aspect::kMachine, "build"};
inline const Dimension kSource{Aspect::kSource, "source"};
inline const Dimension kProcs{Aspect::kProcs, "procs"};
inline const Dimension kCollector{Aspect::kCollector, "gc"};
inline const Dimension kPolicy{Aspect::kPolicy, "preempt"};
inline const Dimension kHeapGrowth{Aspect::kSetting, "heap_growth"};
inline const Dimension kHeapLimit{Aspect::kSetting, "heap_limit_bytes"};
inline const Dimension kPollSpacing{Aspect::kSetting, "poll_spacing"};

using Identity = std::map<Dimension, Value>;

// A value that the run derived, such as the gap, counts as "auto".
Identity identity_of(const RunRecord& run);
// Differs with the CPUs, the kernel, the compiler or the version of stwlab, but not with the name
// of the host: the nodes of a cluster are one machine.
std::string machine_name(const Values& context);

// The name of a policy or a collector. The user's own is followed by the start of its file's hash,
// as in "patient@1a2b3c4d", so that two versions of a file are never taken for one.
std::string versioned_name(const std::string& name, const std::optional<OwnSource>& source);

}  // namespace stw::lab
