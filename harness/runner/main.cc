// The process in which a workload runs. Only the stwlab command starts it:
//
//   runner describe MODULE          answers with what the module declares
//   runner measure NAME MODULE...   reads a run without measurements, loads the modules, measures
//                                   the workload NAME, and answers with the run
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <span>

#include "harness/runner/reply.h"
#include "harness/runner/request.h"
#include "harness/workload_run.h"
#include "records/result_file.h"

namespace stw::lab {
namespace {

const WorkloadInfo& find_workload(std::string_view name) {
  for (const WorkloadInfo& workload : detail::declared_workloads()) {
    if (workload.name == name) return workload;
  }
  throw std::runtime_error("the module declares no workload " + std::string(name));
}

// Removes only the first of each name, so that a module which takes a name again is still seen to.
void remove_built_ins(std::vector<Registered>& all, const std::vector<Registered>& built_ins) {
  for (const Registered& built_in : built_ins) {
    all.erase(std::ranges::find(all, built_in.name, &Registered::name));
  }
}

void describe(const char* module, std::FILE* reply) {
  const Declarations built_in = registered_so_far();
  load_module(module);
  Declarations added = registered_so_far();
  remove_built_ins(added.policies, built_in.policies);
  remove_built_ins(added.collectors, built_in.collectors);
  added.workloads.assign(detail::declared_workloads().begin(), detail::declared_workloads().end());
  write_declarations(reply, added);
}

void measure(std::string_view name, std::span<char* const> modules, std::FILE* reply) {
  RunRecord& run = read_request(stdin);
  for (const char* module : modules) load_module(module);
  write_reply(reply, run, detail::run_workload(find_workload(name), run.params, config_for(run)));
}

}  // namespace
}  // namespace stw::lab

int main(int argc, char** argv) {
  using namespace stw::lab;
  std::FILE* reply = fdopen(kReplyDescriptor, "w");
  if (reply == nullptr || argc < 3) {
    std::fputs("This program is started by `stwlab run`.\n", stderr);
    return 2;
  }
  fcntl(kReplyDescriptor, F_SETFD, FD_CLOEXEC);
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  try {
    if (std::string_view(argv[1]) == "measure") {
      measure(argv[2], {argv + 3, argv + argc}, reply);
    } else {
      describe(argv[2], reply);
    }
    leave(std::fflush(reply) == 0 && !std::ferror(reply) ? 0 : 1);
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "%s\n", error.what());
    leave(1);
  }
}
