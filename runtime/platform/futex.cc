#include <linux/futex.h>
#include <stwlab/runtime/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace stw::rt {

void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Time deadline) {
  const int saved_errno = errno;
  // Only the bitset form takes an absolute time.
  const timespec until = to_timespec(deadline);
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
          deadline == kNever ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY);
  errno = saved_errno;
}

void futex_wake(std::atomic<std::uint32_t>& word, int threads) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads);
}

void sleep_thread_until(Time deadline) { Doorbell().wait(deadline); }

bool Doorbell::wait(Time deadline) {
  std::uint32_t quiet = kQuiet;
  if (state_.compare_exchange_strong(quiet, kAsleep)) {
    do {
      futex_wait(state_, kAsleep, deadline);
    } while (state_.load() == kAsleep && (deadline == kNever || now() < deadline));
  }
  return state_.exchange(kQuiet) == kRung;
}

PreciseSleeps::PreciseSleeps() { prctl(PR_SET_TIMERSLACK, 1UL); }

// Zero restores the thread's default.
PreciseSleeps::~PreciseSleeps() { prctl(PR_SET_TIMERSLACK, 0UL); }

}  // namespace stw::rt
