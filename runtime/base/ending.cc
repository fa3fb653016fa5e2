#include "runtime/base/ending.h"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <stdexcept>

#include "runtime/scheduler/machine.h"
#include "runtime/stop/world.h"
#include "runtime/supervisor/fork.h"
#include "runtime/supervisor/supervisor.h"

namespace stw::rt {
namespace {

using Message = decltype(Ending::error);

constexpr Message kDeadlock{"deadlock: all goroutines are asleep"};

Ending first_ending;
std::atomic<bool> claimed;
std::atomic<bool> published;
std::atomic<bool> running;
[[gnu::tls_model("initial-exec")]] thread_local bool is_supervisor = false;

void report(Outcome outcome, EndedBy ended_by, bool deadlocked, const Message& error) {
  const Region region;  // a claim that is made must be published
  if (claimed.exchange(true)) return;
  first_ending = {outcome, ended_by, deadlocked, now(), error};
  published.store(true);
  wake_supervisor();
}

}  // namespace

[[gnu::noinline]] void halt() {
  set_region_depth(1);
  if (Machine* m = current_machine(); m != nullptr && m->processor != nullptr) {
    if (m->goroutine != nullptr) m->goroutine->held_stack_pointer = spill_registers();
    abandon_stop_by(*m->processor);
    leave_running(*m->processor, ProcessorState::kStopped);
  }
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
  if (current_machine() == nullptr && (is_supervisor || !running.load())) {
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

void set_running(bool now_running) {
  is_supervisor = true;
  running.store(now_running);
}

bool run_is_over() { return published.load() && !running.load(); }

std::array<char, 128> describe_caller() {
  const Region region;
  const Machine* m = current_machine();
  if (m == nullptr) return {"a thread outside the runtime"};
  if (m->goroutine == nullptr) return {"the runtime"};
  const Goroutine& g = *m->goroutine;
  std::array<char, 128> text;
  std::snprintf(text.data(), text.size(),
                g.name[0] == '\0' ? "goroutine %" PRIu64 : "goroutine %" PRIu64 " \"%s\"", g.id,
                g.name.data());
  return text;
}

}  // namespace stw::rt

void stw::fail(std::string_view message) {
  rt::fail_run("%.*s", static_cast<int>(message.size()), message.data());
}
