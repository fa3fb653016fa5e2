#include "runtime/timers.h"

#include <sys/timerfd.h>

#include <algorithm>
#include <mutex>

#include "runtime/poller.h"
#include "runtime/scheduler.h"

namespace stw::rt {
namespace {

struct Sleeper {
  // Reversed, since the standard heap keeps its greatest element first.
  bool operator<(const Sleeper& other) const { return until > other.until; }

  Time until;
  Goroutine* goroutine;
};

struct alignas(kCacheLineBytes) {
  SpinLock lock;
  Sleeper* heap;
  std::size_t size;
  int alarm;
  bool alarm_wanted;
  Time alarm_at;
} timers;  // all under timers.lock

void set_alarm(Time at) {
  timers.alarm_at = at;
  // Setting it also clears an expiry that nobody has read. Zero turns it off.
  const itimerspec once{.it_interval = {}, .it_value = at == kNever ? timespec{} : to_timespec(at)};
  timerfd_settime(timers.alarm, TFD_TIMER_ABSTIME, &once, nullptr);
}

void publish_next_wake_up() {
  const Time next = timers.size == 0 ? kNever : timers.heap[0].until;
  if (next != next_wake_up.at.load(std::memory_order_relaxed)) next_wake_up.at.store(next);
}

}  // namespace

constinit NextWakeUp next_wake_up;

void start_timers(int alarm) {
  timers.heap = static_cast<Sleeper*>(reserve_memory(kMaxGoroutines * sizeof(Sleeper), "timers"));
  timers.alarm = alarm;
  timers.alarm_at = kNever;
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
  while (timers.size != 0 && timers.heap[0].until <= time &&
         due.size() < static_cast<int>(RunQueue::kCapacity / 4)) {
    due.push(*timers.heap[0].goroutine);
    std::pop_heap(timers.heap, timers.heap + timers.size--);
  }
  publish_next_wake_up();
  return due;
}

[[gnu::noinline]] void resume_due_sleepers(Processor& p) {
  if (GoroutineList due = take_due_sleepers(); !due.empty()) resume_waiters(&p, due);
}

}  // namespace stw::rt

void stw::detail::sleep_for(std::chrono::nanoseconds duration) {
  using namespace rt;
  if (duration > Duration::zero()) {
    const Region region;
    Machine& m = machine_for("stw::sleep");
    // kNever itself means that nobody sleeps.
    const Time until = std::min(later(now(), duration), kNever - Duration(1));
    shared.external_waits.fetch_add(1);
    timers.lock.lock();
    timers.heap[timers.size++] = {until, m.goroutine};
    std::push_heap(timers.heap, timers.heap + timers.size);
    publish_next_wake_up();
    if (timers.alarm_wanted && until < timers.alarm_at) set_alarm(until);
    park(m, [] { timers.lock.unlock(); });
  }
  safepoint();
}
