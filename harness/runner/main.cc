// The process in which a workload runs. Only the stwlab command starts it:
//
//   runner MODULE        answers with what the module declares
//   runner MODULE NAME   reads a run without measurements, measures NAME, and answers with the run
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "harness/runner/request.h"
#include "harness/workload_run.h"
#include "records/result_file.h"

namespace stw::lab {
namespace {

void load(const char* module) {
  if (dlopen(module, RTLD_NOW | RTLD_LOCAL) == nullptr) throw std::runtime_error(dlerror());
}

const WorkloadInfo& find_workload(std::string_view name) {
  for (const WorkloadInfo& workload : detail::declared_workloads()) {
    if (workload.name == name) return workload;
  }
  throw std::runtime_error("the module declares no workload " + std::string(name));
}

void measure(const char* module, std::string_view name, std::FILE* reply) {
  // Never freed: the process is about to end, and a run can hold millions of records.
  static RunRecord& run = *new RunRecord;
  read_results(stdin, "request", {[](RunRecord&& request) { run = std::move(request); }});
  load(module);
  const Config config = config_for(run);
  const int procs = run.procs;
  static_cast<detail::WorkloadResult&>(run) =
      detail::run_workload(find_workload(name), run.params, config);
  run.procs = procs;
  if (config.gap.count() == 0) run.settings["gap_ns"] = run.gap_ns;
  if (config.heap_limit == 0) {
    run.settings["heap_limit_bytes"] = static_cast<std::int64_t>(run.heap_limit);
  }
  ResultWriter writer(reply, {});
  writer.add(run);
  writer.finish();
}

// No destructors and no atexit: frozen goroutines may hold any lock, that of stdout too.
[[noreturn]] void leave(int status) {
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  _exit(status);
}

}  // namespace
}  // namespace stw::lab

int main(int argc, char** argv) {
  using namespace stw::lab;
  std::FILE* reply = fdopen(kReplyDescriptor, "w");
  if (reply == nullptr || argc < 2 || argc > 3) {
    std::fputs("This program is started by `stwlab run`.\n", stderr);
    return 2;
  }
  fcntl(kReplyDescriptor, F_SETFD, FD_CLOEXEC);
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  try {
    if (argc == 3) {
      measure(argv[1], argv[2], reply);
    } else {
      load(argv[1]);
      const auto& declared = stw::detail::declared_workloads();
      write_declarations(reply, {declared.begin(), declared.end()});
    }
    leave(std::fflush(reply) == 0 && !std::ferror(reply) ? 0 : 1);
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "%s\n", error.what());
    leave(1);
  }
}
