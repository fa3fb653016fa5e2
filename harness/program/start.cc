// Takes a run that the stwlab command asks for through the environment, around the program's main:
//
//   STWLAB_RUN       "REQUEST REPLY": two descriptors, used as the runner uses its own
//   STWLAB_MODULES   the files of a user's policy and collector, one on each line
//
// Without the first, the program just runs.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stwlab/runtime/futex.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <sstream>
#include <thread>

#include "harness/program/thread_names.h"
#include "harness/program/waiting.h"
#include "harness/program_run.h"
#include "harness/runner/reply.h"
#include "harness/runner/request.h"
#include "runtime/base/ending.h"
#include "runtime/base/forked_child.h"
#include "runtime/mutator/program_signals.h"
#include "runtime/roots/guests.h"
#include "runtime/scheduler/program_threads.h"

namespace stw::harness {
namespace {

using Main = int(int, char**, char**);

Main* program_main;
int request_descriptor = -1;
int reply_descriptor = -1;

cpu_set_t program_cpus;
cpu_set_t requester_cpus;

rt::Doorbell runtime_is_ready;
rt::Doorbell main_is_adopted;
rt::Doorbell reply_is_written;
std::atomic<bool> main_has_begun;
std::atomic<bool> program_is_exiting;

// The requester gets the last CPU to itself, unless there is only one.
void share_out_cpus() {
  sched_getaffinity(0, sizeof program_cpus, &program_cpus);
  requester_cpus = program_cpus;
  if (CPU_COUNT(&program_cpus) < 2) return;
  int last = CPU_SETSIZE - 1;
  while (!CPU_ISSET(last, &program_cpus)) --last;
  CPU_CLR(last, &program_cpus);
  CPU_ZERO(&requester_cpus);
  CPU_SET(last, &requester_cpus);
}

void keep_to_program_cpus() {
  sched_setaffinity(0, sizeof program_cpus, &program_cpus);
  // libgomp has counted the CPUs already, as it was loaded.
  auto* const set_team_size =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  if (set_team_size != nullptr && std::getenv("OMP_NUM_THREADS") == nullptr) {
    set_team_size(CPU_COUNT(&program_cpus));
  }
}

Result measure(const lab::RunRecord& request, const std::string& modules) {
  try {
    std::istringstream lines(modules);
    for (std::string path; std::getline(lines, path);) lab::load_module(path.c_str());
    return run_program(lab::config_for(request), [] {
      sched_setaffinity(0, sizeof requester_cpus, &requester_cpus);
      runtime_is_ready.ring();
      main_is_adopted.wait();
    });
  } catch (const RunFailed& failure) {
    return std::move(failure.result());
  } catch (const std::exception& refusal) {
    // On standard error, the reason would pass for the program's own output.
    Result refused;
    refused.outcome = Outcome::kFailed;
    refused.error = refusal.what();
    refused.procs = request.procs;
    return refused;
  }
}

void supervise(const std::string& modules) try {
  rt::stop_being_guest();  // so that it is not adopted if the program has a malloc of its own
  std::FILE* const request_file = fdopen(request_descriptor, "r");
  std::FILE* const reply_file = fdopen(reply_descriptor, "w");
  if (request_file == nullptr || reply_file == nullptr) {
    throw std::runtime_error("the descriptors that STWLAB_RUN names are not open");
  }
  lab::RunRecord& run = lab::read_request(request_file);
  std::fclose(request_file);

  Result result = measure(run, modules);
  name_threads(result);
  lab::write_reply(reply_file, run, {std::move(result), {}});
  std::fclose(reply_file);
  // Otherwise the run has ended first, and the program's threads are frozen.
  if (!program_is_exiting.load()) lab::leave(0);
  reply_is_written.ring();
} catch (const std::exception& error) {
  dprintf(STDERR_FILENO, "%s\n", error.what());
  lab::leave(1);
}

void start_supervisor() {
  const char* const modules = std::getenv("STWLAB_MODULES");
  const sigset_t sent = rt::sent_signals();
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &sent, &before);
  std::thread(supervise, std::string(modules == nullptr ? "" : modules)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

int run_main(int argc, char** argv, char** /*environment*/) {
  share_out_cpus();
  start_supervisor();
  runtime_is_ready.wait();
  unsetenv("STWLAB_RUN");
  unsetenv("STWLAB_MODULES");
  keep_to_program_cpus();

  // This one is released only if it ends by pthread_exit, since exit() goes on to run its code.
  struct Adoption {
    ~Adoption() { rt::release_this_thread(); }
  } const adoption;
  const std::span<const char> stack = rt::stack_of_this_thread();
  rt::admit_program_threads();
  rt::adopt_this_thread("main", const_cast<char*>(stack.data() + stack.size()), stack.size());
  main_has_begun.store(true);
  main_is_adopted.ring();
  std::exit(program_main(argc, argv, environ));
}

// It is registered first, and so runs after all of the program's own handlers and destructors.
void end_run_at_exit(int status, void* /*argument*/) {
  if (!main_has_begun.load() || rt::in_forked_child()) return;
  rt::begin_waiting(rt::spill_registers());  // for good
  program_is_exiting.store(true);
  if (status == 0) {
    rt::report_ending(Outcome::kOk, EndedBy::kFinished);
  } else {
    rt::report_failure("the program exited with status %d", status & 0xff);
  }
  reply_is_written.wait();
}

bool run_is_requested() {
  const char* const descriptors = std::getenv("STWLAB_RUN");
  return descriptors != nullptr &&
         std::istringstream(descriptors) >> request_descriptor >> reply_descriptor;
}

}  // namespace
}  // namespace stw::harness

// glibc's start-up code calls this, with the program's main, before the program's constructors.
STW_PROGRAM_CALL(int, __libc_start_main, stw::harness::Main* main, int argc, char** argv, void* a,
                 void* b, void* c, void* d) {
  using namespace stw::harness;
  if (!run_is_requested()) return real___libc_start_main.get()(main, argc, argv, a, b, c, d);
  fcntl(reply_descriptor, F_SETFD, FD_CLOEXEC);
  program_main = main;
  stw::rt::expect_program_threads();
  on_exit(end_run_at_exit, nullptr);
  return real___libc_start_main.get()(run_main, argc, argv, a, b, c, d);
}
