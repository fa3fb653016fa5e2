// A thread sleeps on a lock that the runtime does not know of, whose owner is part of the stop
// (JuliaLang/julia issue 62756).
#include <stwlab/stwlab.h>

#include <atomic>
#include <mutex>

#include "pace.h"

namespace {

using workloads::Clock;

// Ample for the waiter to get from announcing itself to sleeping in the kernel.
constexpr std::chrono::microseconds kTimeToBlock{500};

std::mutex foreign_lock;
// The last round in which each of these happened.
std::atomic<long> held;
std::atomic<long> wanted;
std::atomic<long> passed;

[[gnu::noipa]] bool reached(const std::atomic<long>& step, long round) { return step >= round; }

void hold_through_stops(long rounds) {
  for (long round = 1; round <= rounds; ++round) {
    while (!reached(passed, round - 1)) stw::yield();
    const std::lock_guard hold(foreign_lock);
    held = round;
    while (!reached(wanted, round)) continue;
    for (const auto start = Clock::now(); Clock::now() - start < kTimeToBlock;) continue;
    stw::gc::collect();
  }
}

void wait_for_lock(long rounds) {
  for (long round = 1; round <= rounds; ++round) {
    while (!reached(held, round)) stw::yield();
    wanted = round;
    const std::lock_guard hold(foreign_lock);
    passed = round;
  }
}

void mutex(stw::Workload& w) {
  if (stw::procs() < 2) w.fail("mutex needs two goroutines running at once: use --procs 2");
  const long rounds = w.get<long>("rounds");
  stw::go("owner", [rounds] { hold_through_stops(rounds); });
  stw::go("waiter", [rounds] { wait_for_lock(rounds); });
}

}  // namespace

STW_WORKLOAD(mutex, "One goroutine blocks on a std::mutex that another holds through a collection")
    .param("rounds", 200, "Collections", 1, stw::kMaxStops)
    .stops(0);
