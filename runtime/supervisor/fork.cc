// The child of a fork goes on as a plain thread. base/forked_child.h says why.
#include <pthread.h>
#include <unistd.h>

#include "runtime/scheduler/machine.h"
#include "runtime/stop/world.h"

namespace stw::rt {

namespace {

// The child runs its handlers in the order of their registration, and this one has to be first.
// Any other could pass a check, and would then wait for the end of its parent's stop.
[[gnu::constructor(101)]] void prepare_for_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    leave_runtime();
    stop_epoch().fetch_and(~1U);  // a stop may have been under way at the fork
  });
}

}  // namespace
}  // namespace stw::rt

// The child of a real vfork would share this thread's state, and could switch goroutines with it.
extern "C" pid_t __wrap_vfork() { return fork(); }
