// Waiting for sockets and timers, through one epoll instance.
//
// Invariant: while a goroutine waits for either and a P is idle, one M is blocked here as the
// poller, or is spinning and about to be. Busy Ps look when they run out of work, and sysmon when
// nobody has for 10 ms.
#pragma once

#include <stwlab/runtime/lock.h>

#include <array>

#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/machine.h"

namespace stw::rt {

enum Direction : std::size_t { kRead, kWrite };

// A descriptor that epoll watches, edge-triggered. These are reused but never freed, so an event
// that comes late causes at worst one needless retry.
struct alignas(kCacheLineBytes) PollEntry {
  std::array<void*, 2> pool_links;
  SpinLock lock;
  int descriptor;
  int calls;                             // under lock: in progress
  bool closed;                           // under lock
  bool abandoned;                        // under lock: its Socket is gone
  std::array<bool, 2> ready;             // under lock: an edge that found nobody waiting
  std::array<GoroutineList, 2> waiters;  // under lock
};

void start_poller();

// Returns 0 or an errno value.
int watch(PollEntry& entry);
void unwatch(int descriptor);

// Parks until an edge comes or the entry is closed. Returns false if it was closed beforehand.
bool await_ready(PollEntry& entry, Direction direction);
// Takes everyone who waits in `direction` off the entry, whose lock the caller holds.
void take_waiters(PollEntry& entry, Direction direction, GoroutineList& woken);

// Does not block.
GoroutineList poll_network();
// When the network was last looked at; kNever while the poller is watching it.
Time last_network_poll();

bool poller_is_needed();
// If it returns true, call await_events(), which blocks and then gives the role up.
bool become_poller();
GoroutineList await_events();

// Queues goroutines that a timer or a socket has woken: on `p`, or globally if it is null.
void resume_waiters(Processor* p, GoroutineList& woken);

}  // namespace stw::rt
