#include "runtime/mutator/thread_poll.h"

#include <stwlab/runtime/guard.h>

#include "runtime/mutator/mutator.h"

namespace {

constexpr std::uint64_t kReadable = 0;

}  // namespace

extern "C" {
// It has a cache line to itself, since the stopper writes it.
alignas(stw::rt::kCacheLineBytes) [[gnu::tls_model("initial-exec")]] __thread const
    void* stw_thread_poll = &kReadable;
}

namespace stw::rt {

ThreadPoll ThreadPoll::own() { return ThreadPoll(&stw_thread_poll); }

ThreadPoll ThreadPoll::of(const Mutator& mutator) {
  // The word is as far from the guard in every thread.
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(&stw_thread_poll) -
                                  reinterpret_cast<std::uintptr_t>(guard_address());
  const auto guard =
      reinterpret_cast<std::uintptr_t>(mutator.guard.load(std::memory_order_relaxed));
  return ThreadPoll(reinterpret_cast<const void**>(guard + distance));
}

void ThreadPoll::arm() const {
  std::atomic_ref(*word_).store(reinterpret_cast<const void*>(STW_ARMED_POLL),
                                std::memory_order_release);
}

void ThreadPoll::disarm() const {
  std::atomic_ref(*word_).store(&kReadable, std::memory_order_relaxed);
}

bool take_thread_poll() {
  if (std::atomic_ref(stw_thread_poll).load(std::memory_order_acquire) == &kReadable) return false;
  ThreadPoll::own().disarm();
  return true;
}

}  // namespace stw::rt
