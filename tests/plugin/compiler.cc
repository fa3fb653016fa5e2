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

void append(Arguments& command, const Arguments& more) {
  command.insert(command.end(), more.begin(), more.end());
}

// Writes `source` to `stem` with its language's extension, and returns all of the command that
// compiles it but the output.
Arguments compile_command(const Source& source, const std::string& stem,
                          const Arguments& extra_flags, const std::string& instrumentation) {
  Arguments command;
  append_flags(command, "compiler");
  if (!instrumentation.empty()) append_flags(command, instrumentation);
  if (source.is_c) command.emplace_back("-xc");
  append(command, extra_flags);
  append(command, source.flags);
  command.push_back(stem + (source.is_c ? ".c" : ".cc"));
  std::ofstream(command.back()) << source.text << "\n";
  return command;
}

enum class Product { kModule, kProgram };

// The output is that of all the steps, up to the first that fails.
Outcome build(const Directory& directory, const std::vector<Source>& sources,
              const Arguments& extra_flags, const std::string& instrumentation, Product product) {
  Arguments link;
  append_flags(link, "compiler");
  append(link, extra_flags);
  std::string messages;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::string stem = directory.path + "/file" + std::to_string(i);
    Arguments command = compile_command(sources[i], stem, extra_flags, instrumentation);
    // The compiler would warn of a library that it is given and does not link.
    std::erase_if(command, [](const std::string& word) {
      return word.ends_with(".o") || (word.ends_with(".so") && !word.starts_with('-'));
    });
    append(command, {"-c", "-o", stem + ".o"});
    const Outcome compiled = run(command);
    messages += compiled.output;
    if (!compiled.succeeded) return {false, messages};
    link.push_back(stem + ".o");
  }
  append(link, {"-o", directory.path + "/built"});
  append_flags(link, "link");
  if (product == Product::kProgram) {
    std::erase(link, "-shared");
    link.emplace_back("-Wl,-rpath," PREFIX "/lib");
  }
  const Outcome linked = run(link);
  return {linked.succeeded, messages + linked.output};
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

Source c_source(std::string text, Arguments flags) {
  Source source(std::move(text), std::move(flags));
  source.is_c = true;
  return source;
}

Outcome assembly_of(const Source& source) {
  const Directory directory;
  return run(compile_command(source, directory.path + "/file0", {"-g0", "-S", "-o", "-"}, "entry"));
}

Outcome build_module(const std::vector<Source>& sources, const Arguments& extra_flags) {
  const Directory directory;
  return build(directory, sources, extra_flags, "loop", Product::kModule);
}

Outcome build_and_run(const std::vector<Source>& sources, const Arguments& extra_flags,
                      const std::string& instrumentation) {
  const Directory directory;
  const Outcome built = build(directory, sources, extra_flags, instrumentation, Product::kProgram);
  return built.succeeded ? run({directory.path + "/built"}) : built;
}

}  // namespace stw::testing
