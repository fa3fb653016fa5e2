// How a run ends. The first ending that is reported stands.
#pragma once

#include <stwlab/records.h>
#include <stwlab/runtime/clock.h>

#include <array>

namespace stw::rt {

struct Ending {
  Outcome outcome = Outcome::kOk;
  EndedBy ended_by = EndedBy::kFinished;
  bool deadlocked = false;
  Time at{};
  std::array<char, 4096> error{};
};

// These tell the supervisor, and return. None calls malloc.
void report_ending(Outcome outcome, EndedBy ended_by);
void report_deadlock();
[[gnu::format(printf, 1, 2)]] void report_failure(const char* format, ...);

// Reports a failure and never resumes the caller, which may hold any lock. On the supervisor, and
// so before and after the run, it throws std::runtime_error instead.
[[noreturn, gnu::format(printf, 1, 2)]] void fail_run(const char* format, ...);

// Never resumes the caller. Its P counts as stopped from now on, and its stack remains a root.
[[noreturn]] void halt();

// For the supervisor: the run that has just ended was in fact deadlocked.
void revise_ending_to_deadlock();

// Null while the run goes on.
const Ending* ending();

// The supervisor calls these, before it starts any thread and after it has frozen them. A thread
// that halts first calls `on_halt`, with the address at which the roots on its stack begin.
void begin_supervising(void (*on_halt)(void* roots));
void end_supervising();
// Whether the goroutines have been run, and are now frozen for good.
bool run_is_over();

// An invariant that only the checked build verifies.
#define STW_CHECK(condition)                                                                \
  do {                                                                                      \
    if (STWLAB_CHECKED && !(condition)) {                                                   \
      ::stw::rt::fail_run("broken invariant at %s:%d: %s", __FILE__, __LINE__, #condition); \
    }                                                                                       \
  } while (false)

}  // namespace stw::rt
