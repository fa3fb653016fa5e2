#include "tests/plugin/compiler.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace stw::testing {
namespace {

void append_flags(Arguments& command, const std::string& name) {
  const std::string placeholder = "@PREFIX@";
  std::ifstream file(PREFIX "/lib/stwlab/flags/" + name);
  for (std::string flag; std::getline(file, flag);) {
    if (const auto at = flag.find(placeholder); at != std::string::npos) {
      flag.replace(at, placeholder.size(), PREFIX);
    }
    command.push_back(flag);
  }
}

struct Directory {
  Directory() {
    if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("no temporary directory");
  }
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;
  ~Directory() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "stwlab test XXXXXX";
};

Arguments build_command(const Directory& directory, const std::vector<std::string>& sources,
                        const Arguments& extra_flags, const std::string& instrumentation) {
  Arguments command;
  append_flags(command, "compiler");
  if (!instrumentation.empty()) append_flags(command, instrumentation);
  command.insert(command.end(), extra_flags.begin(), extra_flags.end());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    command.push_back(directory.path + "/file" + std::to_string(i) + ".cc");
    std::ofstream(command.back()) << sources[i] << "\n";
  }
  command.insert(command.end(), {"-o", directory.path + "/built"});
  append_flags(command, "link");
  return command;
}

}  // namespace

Outcome run(const Arguments& command) {
  std::vector<char*> argv;
  for (const std::string& argument : command) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return {false, "no pipe"};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  setenv("LC_ALL", "C", 1);
  pid_t child = 0;
  int status = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    output.append(buffer.data(), size);
  }
  close(ends[0]);
  if (status == 0) waitpid(child, &status, 0);
  return {status == 0, output};
}

Outcome build_module(const std::vector<std::string>& sources, const Arguments& extra_flags) {
  const Directory directory;
  return run(build_command(directory, sources, extra_flags, "loop"));
}

Outcome build_and_run(const std::string& source, const Arguments& extra_flags,
                      const std::string& instrumentation) {
  const Directory directory;
  Arguments command = build_command(directory, {source}, extra_flags, instrumentation);
  std::erase(command, "-shared");
  command.emplace_back("-Wl,-rpath," PREFIX "/lib");
  const Outcome built = run(command);
  return built.succeeded ? run({directory.path + "/built"}) : built;
}

}  // namespace stw::testing
