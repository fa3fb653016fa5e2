// A policy stops a goroutine in each kind of code that its reach includes. Each mutator here stays
// in one kind of code until it is dismissed, so a policy that cannot stop it there is held up.
#include <array>
#include <cstring>
#include <vector>

#include "standstill.h"

namespace conformance {
namespace {

constexpr int kStops = 5;
constexpr const char* kNeeds = "The least reach that includes this code";

void expect_to_stop(void (*loop)(Companions&)) {
  Companions mutators;
  mutators.start(loop);
  stop_repeatedly(mutators, kStops);
}

void yield_in_a_loop(Companions& self) {
  for (; !self.dismissed(); self.step()) stw::yield();
}

void call_in_a_loop(Companions& self) {
  for (; !self.dismissed(); self.step()) checked_call();
}

void loop_without_calls(Companions& self) {
  while (!self.dismissed()) self.step();
}

[[gnu::noipa]] STW_UNCHECKED void loop_without_checks(Companions& self) {
  while (!self.dismissed()) self.step();
}

// The loop has no poll, and spends nanoseconds in its own code for each millisecond in libc.
[[gnu::noipa]] STW_UNCHECKED void search(Companions& self, const char* bytes, std::size_t size) {
  for (; !self.dismissed(); self.step()) keep(std::memchr(bytes, 0, size));
}

void search_in_a_loop(Companions& self) {
  const std::vector<char> bytes(32 << 20, 1);
  search(self, bytes.data(), bytes.size());
}

[[gnu::noipa]] STW_UNCHECKED void sleep_on_pipe(Companions& self, int descriptor) {
  self.step();
  for (char byte = 0; read(descriptor, &byte, 1) != 0;) continue;
}

void runtime_calls() { expect_to_stop(yield_in_a_loop); }
void function_entries() { expect_to_stop(call_in_a_loop); }
void loops() { expect_to_stop(loop_without_calls); }
void own_code() { expect_to_stop(loop_without_checks); }
void libraries() { expect_to_stop(search_in_a_loop); }

void system_calls() {
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0, "cannot make a pipe");
  Companions mutators;
  mutators.start([&](Companions& self) { sleep_on_pipe(self, ends[0]); });
  while (mutators.steps() == 0) stw::yield();
  for (int stop = 0; stop < kStops; ++stop) {
    usleep(1000);  // The mutator falls asleep meanwhile.
    stop_and_watch(mutators);
  }
  close(ends[1]);
}

CONFORMANCE_CHECK(runtime_calls, "Reach: stops a goroutine that calls the runtime");
CONFORMANCE_CHECK(function_entries, "Reach: stops a loop that calls a function")
    .param("needs", "function-entries", kNeeds);
CONFORMANCE_CHECK(loops, "Reach: stops a loop that makes no call").param("needs", "loops", kNeeds);
CONFORMANCE_CHECK(own_code, "Reach: stops a function that has no checks")
    .param("needs", "own-code", kNeeds);
CONFORMANCE_CHECK(libraries, "Reach: stops a goroutine that is busy inside libc")
    .param("needs", "anywhere", kNeeds);
CONFORMANCE_CHECK(system_calls, "Reach: stops a goroutine that is asleep in a syscall")
    .param("needs", "anywhere", kNeeds);

}  // namespace
}  // namespace conformance
