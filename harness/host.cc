// How much of the machine this process may use.
#include <sched.h>
#include <stwlab/run.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace stw {
namespace {

namespace fs = std::filesystem;

// Our cgroup's folder and those above it, whose limits bind us too, under cgroup v2 and under v1's
// `controller`. In a container only the topmost of them may exist.
std::vector<fs::path> cgroup_folders(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream file("/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    if (!controllers.empty() &&
        ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    fs::path folder = fs::path("/sys/fs/cgroup") / controllers;
    folders.push_back(folder);
    for (const fs::path& part : fs::path(path).relative_path()) folders.push_back(folder /= part);
  }
  return folders;
}

}  // namespace

double cpu_quota() {
  double tightest = 0;
  for (const fs::path& folder : cgroup_folders("cpu")) {
    // No limit is "max" in v2, which does not parse, and -1 in v1.
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0 && (tightest == 0 || quota / period < tightest)) {
      tightest = quota / period;
    }
  }
  return tightest;
}

int usable_cpus() {
  cpu_set_t allowed;
  const int cpus =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  // Rounded down: with a quota of 1.5, two busy threads are throttled.
  const double quota = cpu_quota();
  return quota == 0 ? cpus : std::clamp(static_cast<int>(std::floor(quota)), 1, cpus);
}

std::uint64_t usable_memory() {
  std::uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const fs::path& folder : cgroup_folders("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::uint64_t limit; std::ifstream(folder / name) >> limit)
        bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

int default_procs() { return std::clamp(usable_cpus(), 2, kMaxProcs); }

}  // namespace stw
