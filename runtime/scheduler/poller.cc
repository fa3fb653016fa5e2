#include "runtime/scheduler/poller.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/timers.h"

namespace stw::rt {
namespace {

int epoll;
alignas(kCacheLineBytes) std::atomic<int> socket_waiters;
alignas(kCacheLineBytes) std::atomic<bool> has_poller;
std::atomic<Time> last_poll;

GoroutineList collect_events(int timeout_ms) {
  constexpr std::uint32_t kBroken = EPOLLHUP | EPOLLERR;
  std::array<epoll_event, 128> events;
  const int count = epoll_wait(epoll, events.data(), static_cast<int>(events.size()), timeout_ms);
  last_poll.store(now(), std::memory_order_relaxed);
  GoroutineList woken;
  for (int i = 0; i < count; ++i) {
    auto* entry = static_cast<PollEntry*>(events[i].data.ptr);
    if (entry == nullptr) continue;  // the alarm
    const std::lock_guard guard(entry->lock);
    if ((events[i].events & (EPOLLIN | kBroken)) != 0) take_waiters(*entry, kRead, woken);
    if ((events[i].events & (EPOLLOUT | kBroken)) != 0) take_waiters(*entry, kWrite, woken);
  }
  return woken;
}

}  // namespace

void start_poller() {
  epoll = epoll_create1(EPOLL_CLOEXEC);
  const int alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  // Level-triggered, so that a poll by somebody else does not take it from the poller.
  epoll_event event{.events = EPOLLIN, .data = {.ptr = nullptr}};
  if (epoll < 0 || alarm < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, alarm, &event) != 0) {
    fail_run("out of descriptors: cannot set up epoll: %s (see ulimit -n)", std::strerror(errno));
  }
  start_timers(alarm);
}

int watch(PollEntry& entry) {
  epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.ptr = &entry}};
  return epoll_ctl(epoll, EPOLL_CTL_ADD, entry.descriptor, &event) == 0 ? 0 : errno;
}

void unwatch(int descriptor) { epoll_ctl(epoll, EPOLL_CTL_DEL, descriptor, nullptr); }

bool await_ready(PollEntry& entry, Direction direction) {
  bool open;
  {
    const Region region;
    Machine& m = machine_for("waiting for a socket");
    entry.lock.lock();
    open = !entry.closed;
    if (!open || std::exchange(entry.ready[direction], false)) {
      entry.lock.unlock();
    } else {
      entry.waiters[direction].push(*m.goroutine);
      socket_waiters.fetch_add(1);
      shared.external_waits.fetch_add(1);
      park(m, [&] { entry.lock.unlock(); });
    }
  }
  safepoint();
  return open;
}

void take_waiters(PollEntry& entry, Direction direction, GoroutineList& woken) {
  GoroutineList& waiters = entry.waiters[direction];
  entry.ready[direction] = waiters.empty();
  if (!waiters.empty()) socket_waiters.fetch_sub(waiters.size());
  woken.append(waiters);
}

[[gnu::noinline]] GoroutineList poll_network() {
  return socket_waiters.load() == 0 || has_poller.load() ? GoroutineList() : collect_events(0);
}

Time last_network_poll() {
  return has_poller.load() ? kNever : last_poll.load(std::memory_order_relaxed);
}

bool poller_is_needed() {
  return (has_sleepers() || socket_waiters.load() != 0) && !has_poller.load();
}

bool become_poller() { return poller_is_needed() && !has_poller.exchange(true); }

GoroutineList await_events() {
  keep_alarm_set(true);
  GoroutineList woken = collect_events(-1);
  keep_alarm_set(false);
  has_poller.store(false);
  GoroutineList due = take_due_sleepers();
  woken.append(due);
  return woken;
}

void resume_waiters(Processor* p, GoroutineList& woken) {
  const int count = woken.size();
  if (count == 0) return;
  const bool local = p != nullptr && !p->dedicated.load(std::memory_order_relaxed);
  GoroutineList global;
  while (Goroutine* g = woken.pop()) {
    g->change_state(GoroutineState::kWaiting, GoroutineState::kRunnable);
    local ? push_local(*p, *g) : global.push(*g);
  }
  if (local) {
    shared.external_waits.fetch_sub(count);
    if (p->queue.ring_size() > 1 || p->queue.peek_next() != nullptr) wake_processor();
    return;
  }
  {
    // They are queued and taken off the count under one lock. Otherwise they could run and end
    // while the check for a deadlock still counted them as waiting for a timer or a socket.
    const std::lock_guard guard(shared.lock);
    while (Goroutine* g = global.pop()) shared.queue.push(*g);
    shared.external_waits.fetch_sub(count);
  }
  wake_processor();
}

}  // namespace stw::rt
