#include "runtime/supervisor/fork.h"

#include <pthread.h>
#include <unistd.h>

#include "runtime/base/forked_child.h"
#include "runtime/scheduler/machine.h"
#include "runtime/stop/world.h"

namespace stw::rt {

void prepare_for_forks() {
  note_parent_process();
  pthread_atfork(nullptr, nullptr, [] {
    leave_runtime();
    stop_epoch().fetch_and(~1U);  // a stop may have been under way at the fork
  });
}

}  // namespace stw::rt

// The child of a real vfork would share this thread's state, and could switch goroutines with it.
extern "C" pid_t __wrap_vfork() { return fork(); }
