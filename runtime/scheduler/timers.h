// Sleeping goroutines, in one heap for all Ps, as in Go before 1.10.
#pragma once

#include <stwlab/runtime/clock.h>

#include <atomic>

#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/processor.h"

namespace stw::rt {

struct alignas(kCacheLineBytes) NextWakeUp {
  std::atomic<Time> at{kNever};
};
STW_INTERNAL extern NextWakeUp next_wake_up;

inline bool has_sleepers() { return next_wake_up.at.load() != kNever; }

inline bool sleeper_is_due() { return has_sleepers() && next_wake_up.at.load() <= now(); }

// A limit on some other wait, kept on the waiter's stack.
struct Timeout {
  // Called when the time is up, under the timers' lock. False if the wait is over already.
  FunctionRef<bool()> claim;
  std::size_t position = 0;  // in the heap of timers; zero once it has left
};

// Has `g`, which is parking, woken at `until`.
void add_sleeper(Goroutine& g, Time until, Timeout* timeout);
void cancel(Timeout& timeout);

// `alarm` is a timerfd.
void start_timers(int alarm);

// While this is on, the alarm is kept set to the next wake-up.
void keep_alarm_set(bool on);

// Earliest first, and a bounded number, so that a stop does not wait long for it.
GoroutineList take_due_sleepers();

void resume_due_sleepers(Processor& p);

inline void wake_due_sleepers(Processor& p) {
  if (has_sleepers()) [[unlikely]]
    resume_due_sleepers(p);
}

}  // namespace stw::rt
