// A workload that calls exit() ends its run, and not the runner, which has yet to write the record.
#include <stwlab/goroutine.h>
#include <stwlab/runtime/collector_support.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "runtime/platform/next_symbol.h"

extern "C" void exit(int status) noexcept {
  // The main thread runs no goroutine, and the one thread of a forked child is its main thread.
  if (gettid() == getpid()) {
    stw::rt::NextSymbol<void(int)>("exit").get()(status);
    __builtin_unreachable();
  }
  if (status != 0) stw::fail("the workload called exit(" + std::to_string(status) + ")");
  stw::rt::end_run(stw::EndedBy::kFinished);
}
