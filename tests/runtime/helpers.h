// Loops and waits that the runtime's tests share.
#pragma once

#include <stwlab/stwlab.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>

#include "tests/support/runtime_test.h"

namespace stw::test {

using Clock = std::chrono::steady_clock;

// For what does not depend on how a running goroutine is stopped: the two ends of the range.
inline const std::vector<std::string> kNoneAndAdaptive = {"none", "adaptive"};
inline const std::vector<std::string> kSlicingPolicies = {
    "sysmon", "prologue", "loop", "page", "hotspot", "patch", "signal", "adaptive"};
inline const std::vector<std::string> kLoopStoppingPolicies = {"loop",  "page",   "hotspot",
                                                               "patch", "signal", "adaptive"};

[[gnu::noipa]] inline void checked_call() {}

// Unlike gettid(), this does not tie the goroutine to its thread.
inline long thread_number() { return syscall(SYS_gettid); }

[[gnu::noipa]] inline void call_until(const std::atomic<bool>& done) {
  while (!done) checked_call();
}

// Has no safepoint between setting `entered` and seeing `done`.
[[gnu::noipa]] inline void spin_until(std::atomic<bool>& entered, const std::atomic<bool>& done) {
  entered = true;
  while (!done) continue;
}

inline void busy_wait(Clock::duration duration) {
  for (const auto end = Clock::now() + duration; Clock::now() < end;) continue;
}

// Sleeps, so that the goroutine that is awaited can have this P and this CPU.
template <class Condition>
void await(Condition condition) {
  while (!condition()) sleep(50us);
}

// Runs body(0) to body(count - 1), each in a goroutine of its own, and waits for them all.
template <class Body>
void in_parallel(long count, Body body) {
  WaitGroup group;
  group.add(count);
  for (long i = 0; i < count; ++i) {
    go([&group, &body, i] {
      body(i);
      group.done();
    });
  }
  group.wait();
}

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in \"" << text << '"';
}

}  // namespace stw::test
