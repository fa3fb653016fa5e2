#include "harness/runner/reply.h"

#include <dlfcn.h>
#include <unistd.h>

#include "harness/runner/request.h"
#include "records/result_file.h"

namespace stw::lab {

RunRecord& read_request(std::FILE* request) {
  static RunRecord& run = *new RunRecord;
  read_results(request, "request", {[](RunRecord&& read) { run = std::move(read); }});
  return run;
}

void load_module(const char* path) {
  if (dlopen(path, RTLD_NOW | RTLD_LOCAL) == nullptr) throw std::runtime_error(dlerror());
}

void write_reply(std::FILE* reply, RunRecord& run, detail::WorkloadResult measured) {
  const Config config = config_for(run);
  measured.procs = run.procs;
  static_cast<detail::WorkloadResult&>(run) = std::move(measured);
  if (config.gap.count() == 0) run.settings["gap_ns"] = run.gap_ns;
  if (config.heap_limit == 0) {
    run.settings["heap_limit_bytes"] = static_cast<std::int64_t>(run.heap_limit);
  }
  ResultWriter writer(reply, {});
  writer.add(run);
  writer.finish();
}

void leave(int status) {
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  _exit(status);
}

}  // namespace stw::lab
