#include "runtime/wait/polled_wait.h"

#include <algorithm>
#include <mutex>

#include "runtime/platform/once_state.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/wait/foreign_locks.h"

namespace stw::rt {
namespace {

// On the stack of the goroutine that polls.
struct Wait {
  bool is_over() const { return !is_taken(__atomic_load_n(word, __ATOMIC_ACQUIRE)); }

  const std::uint32_t* word;
  bool (*is_taken)(std::uint32_t);
  // The rest is under `lock`.
  const Machine* poller = nullptr;
  std::uint64_t number = 0;
  GoroutineList parked{};
  Wait* next = nullptr;
};

SpinLock lock;
Wait* waits;                // under lock
std::uint64_t waits_begun;  // under lock

void poll(const Wait& wait) {
  constexpr Duration kLongestSleep = std::chrono::milliseconds(1);
  const Time begin = now();
  for (Backoff backoff; !wait.is_over(); backoff.wait()) {
    const Duration sleep = std::min((now() - begin) / 8, kLongestSleep);
    if (sleep > kLongestSleep / 16) sleep_thread_until(now() + sleep);
  }
}

// Returns true if the caller is to poll. Otherwise it has been parked until the wait was over.
bool lead_or_follow(Wait& wait) {
  const Region region;
  Machine& m = *current_machine();
  lock.lock();
  for (Wait* other = waits; other != nullptr; other = other->next) {
    if (other->word != wait.word) continue;
    other->parked.push(*m.goroutine);
    park(m, [] { lock.unlock(); });
    return false;
  }
  wait.poller = &m;
  wait.number = ++waits_begun;
  wait.next = std::exchange(waits, &wait);
  lock.unlock();
  return true;
}

void withdraw(Wait& wait) {
  const Region region;
  const std::lock_guard guard(lock);
  Wait** link = &waits;
  while (*link != &wait) link = &(*link)->next;
  *link = wait.next;
}

}  // namespace

void wait_while(const std::uint32_t* word, bool (*is_taken)(std::uint32_t)) {
  Wait wait{word, is_taken};
  if (wait.is_over()) return;
  if (in_runtime() || !holds_processor()) return poll(wait);

  if (settings.program) return blocking([&] { poll(wait); });  // its threads cannot be parked
  const OnceState once;
  if (!lead_or_follow(wait)) return safepoint();
  blocking([&] {
    poll(wait);
    withdraw(wait);
  });
  const Region region;
  while (Goroutine* g = wait.parked.pop()) ready(*current_processor(), *g);
}

std::optional<std::uint64_t> polled_wait_of(const Machine& m) {
  const std::lock_guard guard(lock);
  for (const Wait* wait = waits; wait != nullptr; wait = wait->next) {
    if (wait->poller == &m && !wait->is_over()) return wait->number;
  }
  return std::nullopt;
}

}  // namespace stw::rt
