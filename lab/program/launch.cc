#include "lab/program/launch.h"

#include <fcntl.h>
#include <sys/wait.h>

namespace stw::lab {
namespace {

// Out of the way of the descriptors that a program or a script around it chooses for itself.
constexpr int kFirstDescriptor = 200;

File high_duplicate(std::FILE* file) {
  File duplicate(fdopen(fcntl(fileno(file), F_DUPFD_CLOEXEC, kFirstDescriptor), "r+"));
  if (duplicate) return duplicate;
  throw std::system_error(errno, std::generic_category(),
                          "cannot open a descriptor for the program");
}

}  // namespace

Exit run_program(const PlannedCell& cell, std::FILE* request, std::FILE* reply,
                 ProgramStreams& streams, std::chrono::nanoseconds time_limit) {
  const File high_request = high_duplicate(request);
  const File high_reply = high_duplicate(reply);
  Command command{.arguments = cell.arguments,
                  .executable = cell.module.path,
                  .inherited = {fileno(high_request.get()), fileno(high_reply.get())},
                  .directory = cell.source.directory,
                  .time_limit = time_limit};
  // A program may look for its files beside its first argument. One from a single file has none
  // there, and would only print the name that the cache gave it.
  const bool is_one_file = cell.source.kind == SourceKind::kProgramFile;
  command.arguments.insert(command.arguments.begin(),
                           is_one_file ? cell.declared.name : cell.module.path.string());

  command.variables["STWLAB_RUN"] =
      fmt::format("{} {}", command.inherited[0], command.inherited[1]);
  Strings modules;
  for (const OwnFile& file : cell.own_files) add_once(modules, file.module.path);
  if (!modules.empty()) command.variables["STWLAB_MODULES"] = join(modules, "\n");

  // Or a path such as "." would lead to the user's own copies of the libraries, which have no
  // checks.
  if (Strings folders = cell.module.library_folders; !folders.empty()) {
    if (const std::string rest = environment("LD_LIBRARY_PATH"); !rest.empty())
      folders.push_back(rest);
    command.variables["LD_LIBRARY_PATH"] = join(folders, ":");
  }
  return streams.run(std::move(command));
}

void judge_ending(const PlannedCell& cell, const Exit& exit, bool has_replied, RunRecord& run) {
  if (exit.succeeded()) {
    if (has_replied) return;
    throw BadInput(
        in_quotes(cell.source.file.string()) +
        " ended without being measured: it ran no code with checks, or it left by _exit or exec");
  }
  if (has_replied && is_fault(run.outcome)) return;
  if (exit.timed_out) {
    run.outcome = Outcome::kHung;
  } else {
    run.outcome = WIFEXITED(exit.status) ? Outcome::kFailed : Outcome::kCrashed;
  }
  run.error = "the program " + exit.describe();
}

}  // namespace stw::lab
