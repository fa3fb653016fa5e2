#include <stwlab/policy.h>

#include <mutex>

namespace stw::rt {
namespace {

// Every mutator pays for a broadcast that is made for the sake of one, so it is kept short.
constexpr Duration kLongestForSlice = std::chrono::microseconds(50);

}  // namespace

void BroadcastPolicy::request(Mutators running) {
  held_by_stopper_ = true;
  hold(running);
}

void BroadcastPolicy::withdraw() {
  if (!held_by_stopper_) return;
  held_by_stopper_ = false;
  release();
}

void BroadcastPolicy::end_slice(const Mutator& mutator) {
  hold({});
  // It sleeps, since the goroutine may need this CPU to reach its poll.
  const Time until = now() + kLongestForSlice;
  while (slice_is_over(mutator) && now() < until) sleep_thread_until(now() + kLongestForSlice / 4);
  release();
}

void BroadcastPolicy::hold(Mutators stopping) {
  const std::lock_guard guard(lock_);
  ++holders_;
  // To take the lock after this would wait for these stores to reach the other CPUs.
  trip_guards(stopping);
  broadcast(stopping);
}

void BroadcastPolicy::release() {
  const std::lock_guard guard(lock_);
  if (--holders_ == 0) recall();
}

}  // namespace stw::rt
