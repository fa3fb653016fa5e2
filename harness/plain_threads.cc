#include "harness/plain_threads.h"

#include <unistd.h>

#include "runtime/platform/sleeping_call.h"
#include "runtime/platform/thread_list.h"
#include "runtime/scheduler/machine.h"
#include "runtime/supervisor/sysmon.h"

namespace stw::harness {

PlainThreads::PlainThreads() : earlier_(rt::all_threads()) { earlier_.erase(gettid()); }

void PlainThreads::note_runtime_threads() {
  runtime_ = rt::all_threads();
  for (const pid_t thread : earlier_) runtime_.erase(thread);
}

rt::Duration PlainThreads::cpu_time() const {
  std::set<pid_t> ours = runtime_;
  for (const rt::Machine* m : rt::all_machines()) ours.insert(m->thread.load());
  ours.erase(0);  // an M that is just starting

  // The threads come first: reading one's clock brings the process's up to date with it.
  rt::Duration of_ours = rt::cpu_time_of_ended_sysmon();
  for (const pid_t thread : ours) of_ours += rt::cpu_time_of(thread);
  timespec process{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &process);
  return rt::to_duration(process) - of_ours;
}

}  // namespace stw::harness
