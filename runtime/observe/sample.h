// A look at where a thread was. It is unwound and named after the run, since that calls malloc.
#pragma once

#include <stwlab/records.h>
#include <stwlab/runtime/clock.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <span>

#include "runtime/mutator/code_map.h"
#include "runtime/mutator/mutator.h"
#include "runtime/platform/registers.h"

namespace stw::rt {

inline constexpr std::size_t kSampledStackBytes = std::size_t{64} << 10;

struct StackSnapshot {
  Registers registers;
  std::span<const std::byte> stack;  // from the stack pointer up
};

// Copies the innermost part of the stack into `room`, if `at` has a stack pointer on that of
// `task`.
StackSnapshot copy_stack(const Registers& at, const MutatorThread& thread, const Task* task,
                         std::span<std::byte> room);

// What a thread shows of itself to the stopper.
struct SampleSet {
  // The stopper asks for one sample at a time, and the thread's signal handler takes it.
  std::atomic<bool> taken;  // release: publishes the fields below
  Time taken_at;
  Cause cause;
  Code code;
  bool at_fault;
  StackSnapshot snapshot;
  alignas(std::uintptr_t) std::array<std::byte, kSampledStackBytes> room;
};

// For the signal handler, when the stopper has asked for a sample.
void take_sample(MutatorThread& thread, const Task* task, const Interrupted& interrupted,
                 CodeKind place);

// `cause`, unless the policy has yet to ask the thread to stop.
Cause if_asked(const MutatorThread& thread, Cause cause);

// Copies memory that a sanitizer may have poisoned, or that its owner may be changing.
void copy_racily(void* to, const void* from, std::size_t bytes);

}  // namespace stw::rt
