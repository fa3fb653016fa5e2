#include "runtime/platform/thread_list.h"

#include <filesystem>

namespace stw::rt {

std::set<pid_t> all_threads() {
  std::set<pid_t> threads;
  std::error_code no_procfs;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", no_procfs)) {
    threads.insert(std::stoi(task.path().filename()));
  }
  return threads;
}

}  // namespace stw::rt
