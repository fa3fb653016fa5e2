// A look at where a thread was. It is unwound and named after the run, since that calls malloc.
#pragma once

#include <stwlab/records.h>
#include <stwlab/runtime/clock.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <span>

#include "runtime/mutator/code_map.h"
#include "runtime/platform/registers.h"
#include "runtime/scheduler/goroutine.h"

namespace stw::rt {

inline constexpr std::size_t kSampledStackBytes = std::size_t{64} << 10;

struct StackSnapshot {
  Registers registers;
  std::span<const std::byte> stack;  // from the stack pointer up
};

// Copies the innermost part of the stack into `room`, if `at` has a stack pointer on that of `g`.
StackSnapshot copy_stack(const Registers& at, const Goroutine* g, std::span<std::byte> room);

// What an M shows of itself to the stopper.
struct SampleSet {
  // Odd during a call of interruptible.h. The store that makes it so publishes `call_site`.
  std::atomic<std::uint32_t> calls;
  Registers call_site;

  // The stopper asks for one sample at a time, and the M's signal handler takes it.
  std::atomic<bool> taken;  // release: publishes the fields below
  Time taken_at;
  Cause cause;
  Code code;
  bool at_fault;
  StackSnapshot snapshot;
  alignas(std::uintptr_t) std::array<std::byte, kSampledStackBytes> room;
};

// For the signal handler, when the stopper has asked for a sample.
void take_sample(Machine& m, const Interrupted& interrupted, CodeKind place);

// `cause`, unless the policy has yet to ask the thread to stop.
Cause if_asked(const Machine& m, Cause cause);

// Copies memory that a sanitizer may have poisoned, or that its owner may be changing.
void copy_racily(void* to, const void* from, std::size_t bytes);

}  // namespace stw::rt
