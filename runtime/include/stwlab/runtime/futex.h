// Sleeping and waking. All of it is safe in a signal handler, and leaves errno alone.
#pragma once

#include <stwlab/runtime/clock.h>

#include <atomic>
#include <climits>
#include <cstdint>

namespace stw::rt {

// Sleeps while `word` holds `expected`, until a wake-up or `deadline`. May return early.
void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline = kNever);
void futex_wake(std::atomic<std::uint32_t>& word, int threads = INT_MAX);

void sleep_thread_until(Time deadline);

// Wakes one particular thread. A ring that comes before the wait is kept.
class Doorbell {
 public:
  void ring() {
    if (state_.exchange(kRung) == kAsleep) futex_wake(state_, 1);
  }

  // Returns whether it was rung.
  bool wait(Time deadline = kNever);

 private:
  enum : std::uint32_t { kQuiet, kAsleep, kRung };

  std::atomic<std::uint32_t> state_{kQuiet};
};

// By default Linux lets a sleep run 50 us over, which is longer than some of ours.
class PreciseSleeps {
 public:
  PreciseSleeps();
  ~PreciseSleeps();
  PreciseSleeps(const PreciseSleeps&) = delete;
  PreciseSleeps& operator=(const PreciseSleeps&) = delete;
};

}  // namespace stw::rt
