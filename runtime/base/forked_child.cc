#include "runtime/base/forked_child.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace stw::rt {
namespace {

std::atomic<pid_t> parent;

}  // namespace

void note_parent_process() { parent.store(getpid()); }

bool in_forked_child() { return parent.load() != 0 && parent.load() != getpid(); }

void fail_forked_child(const char* error) {
  dprintf(STDERR_FILENO, "%s\nThis is the child of a fork, which has no goroutines and no heap.\n",
          error);
  _exit(1);
}

}  // namespace stw::rt
