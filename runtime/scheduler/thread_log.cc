#include "runtime/scheduler/thread_log.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/observe/trace.h"

namespace stw::rt {
namespace {

AppendLog<LoggedThread, 1'000'000> thread_log;

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadOrigin own_origin{};
[[gnu::tls_model("initial-exec")]] constinit thread_local LoggedThread* own_entry = nullptr;

}  // namespace

ThreadName name_of_this_thread() {
  ThreadName name{};
  prctl(PR_GET_NAME, name.data());
  return name;
}

void note_origin_of_this_thread(const ThreadOrigin& origin) { own_origin = origin; }

void reserve_thread_log() { thread_log.reserve(); }

void log_this_thread(std::uint64_t goroutine) {
  own_entry = thread_log.add();
  if (own_entry != nullptr) *own_entry = {goroutine, gettid(), own_origin, {}};
}

void log_end_of_this_thread() {
  if (own_entry != nullptr) own_entry->last_name = name_of_this_thread();
}

std::span<const LoggedThread> logged_threads() { return thread_log.entries(); }

}  // namespace stw::rt
