// Measuring a program that has threads of its own, and no goroutines.
//
// Each thread is adopted at its first check. It gets an M's record, a goroutine that stands for its
// own stack, and a P that it keeps until it ends. So the OS schedules it, and to a stop it is a
// mutator like any other. A thread that never runs checked code is never adopted.
//
// Threads are adopted and released by whoever holds the claim on the world, so no stop sees the Ps
// change, or touches the guard of a thread that has ended.
#pragma once

#include <stwlab/runtime/lock.h>

#include "runtime/base/settings.h"

namespace stw::rt {

// The most threads that a program can have at once.
inline constexpr int kMaxProgramThreads = 1000;

// From now on, a thread that reaches a check waits to be adopted, though it goes on running.
void expect_program_threads();
// Adoption begins. Call it on the first thread, once the runtime is running.
void admit_program_threads();

// For a failed check on a thread that is no M. Returns false unless it is a thread of a program.
bool answer_program_check();

// Adopts the caller, whose frames lie in the `bytes` below `top`.
void adopt_this_thread(const char* name, void* top, std::size_t bytes);
// For any thread as it ends. Does nothing unless it was adopted.
void release_this_thread();

// No thread is released while this is held. sysmon takes it, since it has no claim on the world.
STW_INTERNAL inline constinit SpinLock thread_release_lock;

}  // namespace stw::rt
