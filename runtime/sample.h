// A look at where a thread was. It is unwound and named after the run, since that calls malloc.
#pragma once

#include <stwlab/records.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <span>

#include "runtime/clock.h"
#include "runtime/code_map.h"
#include "runtime/goroutine.h"
#include "runtime/platform/registers.h"

namespace stw::rt {

struct StackSnapshot {
  Registers registers;
  std::span<const std::byte> stack;  // from the stack pointer up
};

struct Sample {
  // Copies the innermost part of the stack, if `at` has a stack pointer on that of `g`.
  void capture(const Registers& at, const Goroutine* g);
  StackSnapshot snapshot() const { return {registers, {stack.data(), stack_bytes}}; }

  Time taken_at;
  Cause cause;
  bool at_syscall;
  Registers registers;
  std::size_t stack_bytes;
  std::array<std::byte, std::size_t{64} << 10> stack;
};

// An M's samples for one stop. The stopper asks for one at a time; the M's signal handler takes it.
struct SampleSet {
  static constexpr int kCapacity = 32;

  std::atomic<std::uint32_t> calls;  // odd during a call of interruptible.h
  std::atomic<int> taken;            // release: publishes the sample before it
  std::array<Sample, kCapacity> running;
  std::array<Sample, kCapacity> asleep;  // the stopper's own, from procfs
};

// For the signal handler, when the stopper has asked for a sample.
void take_sample(Machine& m, const Interrupted& interrupted, CodeKind place);

// Copies memory that a sanitizer may have poisoned, or that its owner may be changing.
void copy_racily(void* to, const void* from, std::size_t bytes);

}  // namespace stw::rt
