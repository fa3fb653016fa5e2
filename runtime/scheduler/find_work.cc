#include "runtime/scheduler/find_work.h"

#include <algorithm>

#include "runtime/base/torture.h"
#include "runtime/scheduler/poller.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

using std::chrono::microseconds;

// A goroutine in a `next` slot is usually about to run where it is, so a thief waits this long.
// It is also the time between a spinner's rounds, each of which costs the busy Ps a cache miss.
constexpr Duration kPatience = microseconds(3);
// Where goroutines keep handing a P to each other, the rounds grow this far apart. Go's 3 us sleep
// really lasts longer still.
constexpr Duration kLongestPatience = microseconds(48);
constexpr Duration kWorthStealing = microseconds(10);
// With nothing to steal, a thread spins for about as long as a sleep and a wake-up would take.
constexpr std::uint32_t kSpinRounds = 12;

void pause_for(Duration duration) {
  // Reading the clock is work, which a busy P on the same core would pay for.
  constexpr unsigned kPausesPerClockRead = 32;
  const Time end = now() + duration;
  for (unsigned pauses = 1; !detail::stop_requested(); ++pauses) {
    if (pauses % kPausesPerClockRead == 0 && now() >= end) return;
    cpu_relax();
  }
}

struct Spin {
  Duration patience = kPatience;
  std::uint32_t rounds_left = cpus_are_short() ? 1 : kSpinRounds;
};

Goroutine* steal_half(Processor& p, Processor& victim) {
  RunQueue::Half half;
  const std::uint32_t count = victim.queue.take_half(half);
  for (std::uint32_t i = 1; i < count; ++i) push_local(p, *half[i]);
  return count == 0 ? nullptr : half[0];
}

// One round over the other Ps, from a random one. It takes a while unless it succeeds.
Goroutine* steal(Machine& m, Spin& spin) {
  Processor& p = *m.processor;
  Processor* holder = nullptr;  // of a goroutine in its `next` slot
  std::size_t index = m.random.below(processors_in_use());
  for (std::size_t left = processors.size(); left > 0; --left) {
    Processor& victim = processors[index];
    if (++index == processors.size()) index = 0;
    if (Goroutine* g = steal_half(p, victim)) return g;
    if (holder == nullptr && victim.queue.peek_next() != nullptr) holder = &victim;
  }
  if (holder == nullptr) {
    pause_for(kPatience);
    return nullptr;
  }
  const std::uint32_t switches = holder->switches.load();
  pause_for(spin.patience);
  if (holder->switches.load() != switches || detail::stop_requested()) {
    // That P is passing goroutines along. If this thread slept, the next switch would have to wake
    // it again, so it goes on spinning.
    spin.patience = std::min(2 * spin.patience, kLongestPatience);
    if (!cpus_are_short()) spin.rounds_left = kSpinRounds;
    return nullptr;
  }
  Goroutine* g = holder->queue.peek_next();
  return g != nullptr && holder->queue.take_next(g) ? g : nullptr;
}

void start_spinning(Machine& m) {
  m.spinning = true;
  shared.spinning.fetch_add(1);
}

bool stop_spinning(Machine& m) {
  if (!std::exchange(m.spinning, false)) return false;
  shared.spinning.fetch_sub(1);
  return true;
}

// As in Go, at most half of the busy Ps spin.
bool may_spin() { return 2 * shared.spinning.load() < settings.procs - shared.idle.load(); }

// Work that was over in a moment was not worth moving to another cache. Waiting lets more collect.
void hold_back(Machine& m) {
  const bool worthwhile = now() - m.last_steal > kWorthStealing || cpus_are_short();
  m.reluctance =
      worthwhile ? Duration{} : std::min(2 * m.reluctance + kPatience, kLongestPatience / 2);
  if (!worthwhile) pause_for(m.reluctance);
}

Choice search(Machine& m) {
  Processor& p = *m.processor;
  for (Spin spin;; --spin.rounds_left) {
    stand_still_if_stopping(p);
    if (const Choice choice = choose_nearby(p); choice.goroutine != nullptr) return choice;
    if (GoroutineList woken = poll_network(); !woken.empty()) {
      resume_waiters(&p, woken);
      if (const Choice choice = choose_local(p); choice.goroutine != nullptr) return choice;
    }
    if (spin.rounds_left == 0 || (!m.spinning && !may_spin())) return {};
    if (!m.spinning) {
      start_spinning(m);
      hold_back(m);
    }
    if (Goroutine* g = steal(m, spin)) {
      bump(p.steals);
      m.last_steal = now();
      return {g, false};
    }
  }
}

bool spin_on_idle_processor(Machine& m) {
  std::unique_lock guard(shared.lock);
  Processor* p = take_idle_processor();
  if (p == nullptr) return false;
  start_spinning(m);
  guard.unlock();
  acquire_processor(m, *p);
  return true;
}

// Gives up the P unless work has turned up, and returns with a P again.
void rest(Machine& m) {
  std::unique_lock guard(shared.lock);
  if (!shared.queue.empty()) return;
  stop_spinning(m);
  add_idle_processor(release_processor(m));
  guard.unlock();
  torture();
  if (shared.spinning.load() == 0 && work_to_steal() && spin_on_idle_processor(m)) return;

  while (become_poller()) {
    GoroutineList woken = await_events();
    if (woken.empty()) continue;
    const bool has_processor = spin_on_idle_processor(m);
    resume_waiters(m.processor, woken);
    if (has_processor) return;
    break;
  }
  add_idle_machine(m);
  await_processor(m);
}

}  // namespace

Choice find_work(Machine& m) {
  for (;;) {
    if (const Choice choice = search(m); choice.goroutine != nullptr) {
      // Another M takes over the search, or the watch on timers and sockets.
      if (stop_spinning(m) || poller_is_needed()) wake_processor();
      return choice;
    }
    rest(m);
  }
}

}  // namespace stw::rt
