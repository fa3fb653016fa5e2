#include "runtime/supervisor/fork.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>

#include "runtime/mutator/code_map.h"
#include "runtime/scheduler/machine.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

std::atomic<pid_t> parent;

// A stop may have been under way at the fork.
void start_child() {
  leave_runtime();
  stop_epoch().fetch_and(~1U);
  for (const CodeObject& object : instrumented_objects()) {
    if (object.poll_page != nullptr) mprotect(object.poll_page, kPageBytes, PROT_READ | PROT_WRITE);
  }
}

}  // namespace

void prepare_for_forks() {
  parent.store(getpid());
  pthread_atfork(nullptr, nullptr, start_child);
}

bool in_forked_child() { return parent.load() != 0 && parent.load() != getpid(); }

void fail_forked_child(const char* error) {
  dprintf(STDERR_FILENO, "%s\nThis is the child of a fork, which has no goroutines and no heap.\n",
          error);
  _exit(1);
}

}  // namespace stw::rt

// The child of a real vfork would share this thread's state, and could switch goroutines with it.
extern "C" pid_t __wrap_vfork() { return fork(); }
