// Deadlocks in which a goroutine waits where the scheduler cannot see it: on a lock or condition of
// libc's, inside stw::blocking or not. idle.h finds those in which all are parked.
//
// The supervisor asks the kernel about every thread of the process, plain ones too. If each sleeps
// on a futex with no time limit, and has used no CPU time by a second look, then all slept at once
// between the two looks, and none is left to wake another.
#pragma once

#include <chrono>

#include "runtime/scheduler/machine.h"

namespace stw::rt {

inline constexpr Duration kDeadlockWatchPeriod = std::chrono::milliseconds(100);

// For sysmon, which never sleeps for good but releases no lock of the program's.
void ignore_in_deadlocks();

// These three are for the supervisor. A signal that lands during a look can hide a deadlock from
// it, so the last look of a run, made once no stop can come, waits for signals to pass.
bool threads_are_deadlocked();
bool threads_ended_deadlocked();
// Fills in `wait_site` for each M that holds a goroutine.
void find_wait_sites();

// The goroutine that keeps the thread of `m`, if any. Only in a deadlock does the answer hold
// still.
const Goroutine* goroutine_held_by(const Machine& m);

// For the signal handler.
[[noreturn]] void show_wait_and_halt(Machine& m, const Interrupted& interrupted);

}  // namespace stw::rt
