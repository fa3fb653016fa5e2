#include <sched.h>
#include <stwlab/runtime/futex.h>
#include <stwlab/runtime/lock.h>

namespace stw::rt {
namespace {

constexpr unsigned kSpins = 128;
constexpr unsigned kYields = 64;

}  // namespace

void Backoff::wait() {
  if (rounds_ < kSpins + kYields) return wait_awake();
  // A yield does not help a thread that is queued on another CPU; an idle CPU pulls it over.
  sleep_thread_until(now() + std::chrono::microseconds(20));
}

void Backoff::wait_awake() {
  if (++rounds_ <= kSpins) {
    cpu_relax();
  } else {
    sched_yield();
  }
}

void lock_contended(std::atomic<std::uint32_t>& word) {
  Backoff backoff;
  do {
    while (word.load(std::memory_order_relaxed) != 0) backoff.wait();
  } while (word.exchange(1, std::memory_order_acquire) != 0);
}

}  // namespace stw::rt
