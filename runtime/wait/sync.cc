// Mutex, WaitGroup and Semaphore. Each may be destroyed as soon as its last waiter returns, so
// whoever wakes a waiter is done with the object first.
#include <stwlab/sync.h>

#include <stdexcept>

#include "runtime/scheduler/scheduler.h"
#include "runtime/stop/world.h"

namespace stw {
namespace {

using namespace rt;
using detail::WaitList;

// With the list's lock held, which this releases.
void wait_in(WaitList& list, Machine& m, bool at_front) {
  Goroutine& g = *m.goroutine;
  auto* head = static_cast<Goroutine*>(list.head);
  g.next = at_front ? head : nullptr;
  if (head != nullptr && !at_front) static_cast<Goroutine*>(list.tail)->next = &g;
  if (head == nullptr || at_front) list.head = &g;
  if (head == nullptr || !at_front) list.tail = &g;
  park(m, [&] { unlock_word(list.lock); });
}

void acquire_permit(WaitList& list, bool at_front) {
  const Region region;
  Machine& m = machine_for("waiting for a lock");
  lock_word(list.lock);
  if (list.permits == 0) return wait_in(list, m, at_front);
  --list.permits;
  unlock_word(list.lock);
}

void release_permit(WaitList& list) {
  const Region region;
  Processor& p = *machine_for("waking a goroutine").processor;
  lock_word(list.lock);
  auto* g = static_cast<Goroutine*>(list.head);
  if (g == nullptr) {
    ++list.permits;
  } else {
    list.head = g->next;
  }
  unlock_word(list.lock);
  if (g != nullptr) ready(p, *g);
}

// A Mutex's state. kWoken: a waiter is on its way, so no other need be woken. kStarving: the lock
// passes from waiter to waiter without ever being free.
constexpr std::uint32_t kLocked = 1;
constexpr std::uint32_t kWoken = 2;
constexpr std::uint32_t kStarving = 4;
constexpr std::uint32_t kWaiter = 8;
constexpr Duration kStarvation = std::chrono::milliseconds(1);

// As in Go: only while the owner may be running, and nothing else wants this P.
bool spin_for_lock() {
  {
    const Region region;
    const Processor* p = current_processor();
    if (p == nullptr || !p->queue.empty() || cpus_are_short() ||
        settings.procs <= shared.idle.load() + shared.spinning.load() + 1) {
      return false;
    }
  }
  for (int pause = 0; pause < 60 && !detail::stop_requested(); ++pause) cpu_relax();
  return true;
}

// A WaitGroup's state is twice its count, plus this.
constexpr std::int64_t kHasWaiters = 1;

}  // namespace

void Mutex::lock() {
  safepoint();
  if (try_lock()) return;
  lock_contended();
  if (Goroutine* g = current_goroutine()) ++g->mutexes;
}

bool Mutex::try_lock() {
  const bool taken = (state_.fetch_or(kLocked, std::memory_order_acquire) & kLocked) == 0;
  Goroutine* g = current_goroutine();
  // Once the goroutines are frozen for good, their locks guard nothing.
  if (g == nullptr) return taken || run_is_over();
  if (taken) ++g->mutexes;
  return taken;
}

void Mutex::lock_contended() {
  constexpr int kSpins = 4;
  Time since{};
  std::uint32_t woken = 0;  // kWoken while we are the waiter that is on its way
  // Before the first look too: two Ps that take turns at once would spend it all on cache misses.
  spin_for_lock();
  for (int spins = 1;; safepoint()) {
    std::uint32_t state = state_.load(std::memory_order_relaxed);
    if ((state & kLocked) == 0) {
      if (state_.compare_exchange_weak(state, (state | kLocked) & ~woken)) return;
      continue;
    }
    if ((state & kStarving) == 0 && spins++ < kSpins && spin_for_lock()) continue;

    if (woken == 0) since = now();
    const std::uint32_t starving = woken != 0 && now() - since > kStarvation ? kStarving : 0;
    {
      const Region region;  // once counted, it must not be kept from waiting
      if (!state_.compare_exchange_weak(state, ((state + kWaiter) & ~woken) | starving)) continue;
      acquire_permit(waiters_, woken != 0);
    }
    state = state_.load();
    if ((state & kWoken) == 0) {  // it was handed to us
      if (state < kWaiter || now() - since <= kStarvation) state_.fetch_and(~kStarving);
      return;
    }
    woken = kWoken;
    spins = 0;
  }
}

void Mutex::unlock() {
  Goroutine* g = current_goroutine();
  if (g == nullptr && run_is_over()) return;
  std::uint32_t state = state_.load(std::memory_order_relaxed);
  for (;;) {
    if ((state & kLocked) == 0) throw std::logic_error("unlock of an unlocked stw::Mutex");
    const bool wakes = state >= kWaiter && (state & kWoken) == 0;
    const std::uint32_t next = !wakes                     ? state & ~(kLocked | kStarving)
                               : (state & kStarving) != 0 ? state - kWaiter
                                                          : state - kWaiter - kLocked + kWoken;
    if (!state_.compare_exchange_weak(state, next)) continue;
    if (wakes) release_permit(waiters_);
    break;
  }
  if (g == nullptr || g->mutexes == 0) return;  // another goroutine locked it
  --g->mutexes;
  if (detail::stop_requested() && world.spared.load() != Spared::kNobody) [[unlikely]]
    safepoint();
}

void WaitGroup::add(long count) {
  const std::int64_t state = state_.fetch_add(2 * count) + 2 * count;
  if (state < 0) throw std::logic_error("the count of a stw::WaitGroup fell below zero");
  if (state != kHasWaiters) return;
  {
    const Region region;
    Processor& p = *machine_for("waking a goroutine").processor;
    lock_word(waiters_.lock);
    auto* g = static_cast<Goroutine*>(std::exchange(waiters_.head, nullptr));
    state_.fetch_and(~kHasWaiters);
    unlock_word(waiters_.lock);
    while (g != nullptr) ready(p, *std::exchange(g, g->next));
  }
  safepoint();
}

void WaitGroup::wait() {
  if (state_.load() != 0) {
    const Region region;
    Machine& m = machine_for("waiting for a stw::WaitGroup");
    lock_word(waiters_.lock);
    // With a count of zero and the flag set, the waker is on its way and will take us too.
    std::int64_t state = state_.load();
    while (state != 0 && !state_.compare_exchange_weak(state, state | kHasWaiters)) {
    }
    state == 0 ? unlock_word(waiters_.lock) : wait_in(waiters_, m, false);
  }
  safepoint();
}

void rt::Semaphore::acquire() {
  acquire_permit(waiters_, false);
  safepoint();
}

void rt::Semaphore::release() { release_permit(waiters_); }

}  // namespace stw
