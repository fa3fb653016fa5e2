#include "runtime/scheduler/timers.h"

#include <sys/timerfd.h>

#include <algorithm>
#include <mutex>

#include "runtime/scheduler/goroutine_table.h"
#include "runtime/scheduler/poller.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/timer_heap.h"

namespace stw::rt {
namespace {

struct Sleeper {
  void note_position(std::size_t position) const {
    if (timeout != nullptr) timeout->position = position;
  }

  Time until;
  Goroutine* goroutine;
  Timeout* timeout;
};

struct alignas(kCacheLineBytes) {
  SpinLock lock;
  TimerHeap<Sleeper> heap;
  int alarm;
  bool alarm_wanted;
  Time alarm_at;
} timers;  // all under timers.lock

// A system goroutine's sleep neither keeps the run alive nor hides a deadlock.
bool counts_as_wait(const Goroutine& g) { return !g.system; }

void set_alarm(Time at) {
  timers.alarm_at = at;
  // Setting it also clears an expiry that nobody has read. Zero turns it off.
  const itimerspec once{.it_interval = {}, .it_value = at == kNever ? timespec{} : to_timespec(at)};
  timerfd_settime(timers.alarm, TFD_TIMER_ABSTIME, &once, nullptr);
}

void publish_next_wake_up() {
  const Time next = timers.heap.earliest();
  if (next != next_wake_up.at.load(std::memory_order_relaxed)) next_wake_up.at.store(next);
}

[[gnu::noinline]] void park_for(Duration duration) {
  if (duration > Duration::zero()) {
    const Region region;
    Machine& m = machine_for("stw::sleep");
    park(m, [&] { add_sleeper(*m.goroutine, later(now(), duration), nullptr); });
  }
  safepoint();
}

}  // namespace

constinit NextWakeUp next_wake_up;

void start_timers(int alarm) {
  timers.heap.use(reserve_array<Sleeper>(max_goroutines(), "timers"));
  timers.alarm = alarm;
  timers.alarm_at = kNever;
}

void add_sleeper(Goroutine& g, Time until, Timeout* timeout) {
  until = std::min(until, kNever - Duration(1));  // kNever itself means that nobody sleeps
  if (counts_as_wait(g)) shared.external_waits.fetch_add(1);
  const std::lock_guard guard(timers.lock);
  timers.heap.add({until, &g, timeout});
  publish_next_wake_up();
  if (timers.alarm_wanted && until < timers.alarm_at) set_alarm(until);
}

void cancel(Timeout& timeout) {
  const std::lock_guard guard(timers.lock);
  if (timeout.position == 0) return;
  const Sleeper sleeper = timers.heap.remove(timeout.position);
  publish_next_wake_up();
  if (counts_as_wait(*sleeper.goroutine)) shared.external_waits.fetch_sub(1);
}

void keep_alarm_set(bool on) {
  const std::lock_guard guard(timers.lock);
  timers.alarm_wanted = on;
  if (const Time next = next_wake_up.at.load(); on && next != timers.alarm_at) set_alarm(next);
}

GoroutineList take_due_sleepers() {
  GoroutineList due;
  if (!has_sleepers()) return due;
  const Time time = now();
  if (next_wake_up.at.load() > time) return due;
  const std::lock_guard guard(timers.lock);
  while (timers.heap.earliest() <= time && due.size() < static_cast<int>(RunQueue::kCapacity / 4)) {
    const Sleeper sleeper = timers.heap.remove_earliest();
    // Every goroutine that is resumed is taken off the count.
    if (!counts_as_wait(*sleeper.goroutine)) shared.external_waits.fetch_add(1);
    if (sleeper.timeout == nullptr || sleeper.timeout->claim()) {
      due.push(*sleeper.goroutine);
    } else {
      shared.external_waits.fetch_sub(1);
    }
  }
  publish_next_wake_up();
  return due;
}

[[gnu::noinline]] void resume_due_sleepers(Processor& p) {
  if (GoroutineList due = take_due_sleepers(); !due.empty()) resume_waiters(&p, due);
}

}  // namespace stw::rt

void stw::detail::sleep_for(std::chrono::nanoseconds duration) {
  rt::wipe_dead_frames();
  rt::park_for(duration);
}
