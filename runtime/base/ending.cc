#include "runtime/base/ending.h"

#include <stwlab/goroutine.h>

#include <cstdarg>
#include <cstdio>
#include <stdexcept>
#include "runtime/base/bells.h"
#include "runtime/base/forked_child.h"
#include "runtime/base/thread_state.h"
#include "runtime/platform/context.h"

namespace stw::rt {
namespace {

using Message = decltype(Ending::error);

constexpr Message kDeadlock{"deadlock: all goroutines are asleep"};

Ending first_ending;
std::atomic<bool> claimed;
std::atomic<bool> published;
std::atomic<bool> running;
void (*halt_hook)(void* roots);
[[gnu::tls_model("initial-exec")]] thread_local bool is_supervisor = false;

void report(Outcome outcome, EndedBy ended_by, bool deadlocked, const Message& error) {
  const Region region;  // a claim that is made must be published
  if (claimed.exchange(true)) return;
  first_ending = {outcome, ended_by, deadlocked, now(), error};
  published.store(true);
  supervisor_bell.ring();
}

}  // namespace

[[gnu::noinline]] void halt() {
  set_region_depth(1);
  if (halt_hook != nullptr) halt_hook(spill_registers());
  for (;;) sleep_thread_until(kNever);
}

void report_ending(Outcome outcome, EndedBy ended_by) { report(outcome, ended_by, false, {}); }

void report_deadlock() { report(Outcome::kFailed, EndedBy::kFinished, true, kDeadlock); }

void revise_ending_to_deadlock() {
  first_ending.outcome = Outcome::kFailed;
  first_ending.deadlocked = true;
  first_ending.error = kDeadlock;
}

void report_failure(const char* format, ...) {
  Message error;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(error.data(), error.size(), format, arguments);
  va_end(arguments);
  report(Outcome::kFailed, EndedBy::kFinished, false, error);
}

void fail_run(const char* format, ...) {
  Message error;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(error.data(), error.size(), format, arguments);
  va_end(arguments);
  if (in_forked_child()) fail_forked_child(error.data());
  if (stw_thread.thread == nullptr && (is_supervisor || !running.load())) {
    set_region_depth(0);
    throw std::runtime_error(error.data());
  }
  report(Outcome::kFailed, EndedBy::kFinished, false, error);
  halt();
}

void end_run(EndedBy reason) {
  report_ending(Outcome::kOk, reason);
  halt();
}

const Ending* ending() { return published.load() ? &first_ending : nullptr; }

void begin_supervising(void (*on_halt)(void* roots)) {
  halt_hook = on_halt;
  is_supervisor = true;
  running.store(true);
}

void end_supervising() { running.store(false); }

bool run_is_over() { return published.load() && !running.load(); }

}  // namespace stw::rt

void stw::fail(std::string_view message) {
  rt::fail_run("%.*s", static_cast<int>(message.size()), message.data());
}
