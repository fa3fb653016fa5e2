#include "lab/plan/cache.h"

#include <fnmatch.h>
#include <unistd.h>
#include <utime.h>

#include <algorithm>

#include "lab/support/process.h"

namespace stw::lab {
namespace {

constexpr std::chrono::days kKeptFor(30);

// The user chooses the folder, and may keep other things in it.
bool is_ours(const fs::path& file) {
  const std::string hash = replace_all(std::string(hash_text("").size(), 'x'), "x", "[0-9a-f]");
  const Strings patterns{hash + ".inputs",
                         hash + "-" + hash + ".so",
                         hash + "-" + hash + ".warnings",
                         hash + "-" + hash + ".program",
                         hash + "-" + hash + ".built",
                         hash + "-" + hash + ".o",
                         hash + ".ld",
                         hash + ".copy",
                         ".stwlab-" + hash + ".tmp"};
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), file.filename().c_str(), 0) == 0;
  });
}

}  // namespace

fs::path cache_directory() {
  for (const auto& [variable, below] :
       {std::pair{"STWLAB_CACHE", "."}, {"XDG_CACHE_HOME", "stwlab"}, {"HOME", ".cache/stwlab"}}) {
    if (environment(variable).empty()) continue;
    fs::path directory = (fs::absolute(environment(variable)) / below).lexically_normal();
    std::error_code error;
    fs::create_directories(directory, error);
    if (!error && access(directory.c_str(), W_OK) == 0) return directory;
    throw BadInput("cannot write to " + in_quotes(directory.string()) +
                   "; set STWLAB_CACHE to a folder for compiled workloads");
  }
  throw BadInput("set STWLAB_CACHE to a folder for compiled workloads");
}

bool keep_in_cache(const fs::path& file) {
  utime(file.c_str(), nullptr);  // fails on another user's file, which still serves
  return fs::exists(file);
}

void prune_cache() {
  const fs::file_time_type oldest = fs::file_time_type::clock::now() - kKeptFor;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_directory())) {
    std::error_code gone;  // another compilation may be pruning too
    const fs::file_time_type used = entry.last_write_time(gone);
    if (!gone && used < oldest && is_ours(entry.path())) fs::remove_all(entry.path(), gone);
  }
}

}  // namespace stw::lab
