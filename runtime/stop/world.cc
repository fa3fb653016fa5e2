#include "runtime/stop/world.h"

#include "runtime/base/torture.h"
#include "runtime/mutator/placement.h"
#include "runtime/observe/stop_log.h"
#include "runtime/scheduler/goroutine_roots.h"
#include "runtime/scheduler/idle.h"

extern "C" {
alignas(128) std::uint32_t stw_stop_epoch = 0;
}

namespace stw::rt {
namespace {

// A little more than a sleep and a wake-up cost.
constexpr Duration kSpinTime = std::chrono::microseconds(100);

// A task for the Ps that stand still. A P takes a seat and counts itself in with one swap.
struct Seats {
  std::uint32_t task;  // numbers the tasks, so that a P joins each only once
  std::uint16_t free;
  std::uint16_t taken;
};

struct alignas(2 * kCacheLineBytes) {
  std::atomic<Seats> seats;
  const FunctionRef<void(int)>* task;  // published by `seats`
  std::atomic<std::uint32_t> sleepers;
  std::atomic<std::uint32_t> wake_ups;  // what they sleep on
} standing;

template <class Change>
void change_seats(Change change) {
  Seats seats = standing.seats.load();
  for (Seats changed = seats;
       change(changed), !standing.seats.compare_exchange_weak(seats, changed);) {
    changed = seats;
  }
}

bool has_seat(Seats seats, std::uint32_t last_task) {
  return seats.free != 0 && seats.task != last_task;
}

bool help(const Processor& p, std::uint32_t& last_task) {
  Seats seats = standing.seats.load();
  if (!has_seat(seats, last_task)) return false;
  Seats seated = seats;
  --seated.free;
  ++seated.taken;
  if (standing.seats.compare_exchange_strong(seats, seated)) {
    last_task = seats.task;
    (*standing.task)(p.id);
    change_seats([](Seats& left) { --left.taken; });
  }
  return true;
}

void await_epoch_change(const Processor& p, std::uint32_t epoch, Time arrived) {
  std::uint32_t last_task = 0;
  Time spin_from = arrived;
  for (unsigned round = 1; stop_epoch().load() == epoch; ++round) {
    if (help(p, last_task)) {
      spin_from = now();
    } else if (world.may_spin.load(std::memory_order_relaxed) &&
               (round % 64 != 0 || now() - spin_from < kSpinTime)) {
      cpu_relax();
    } else {
      // The stopper changes the epoch or the seats, and then reads `sleepers`.
      const std::uint32_t wake_ups = standing.wake_ups.load();
      standing.sleepers.fetch_add(1);
      if (stop_epoch().load() == epoch && !has_seat(standing.seats.load(), last_task)) {
        futex_wait(standing.wake_ups, wake_ups);
      }
      standing.sleepers.fetch_sub(1);
      if (has_seat(standing.seats.load(), last_task)) leave_shared_cpu();
    }
  }
}

void announce_arrival(Processor& p, std::uint32_t epoch, Time arrived) {
  // The stopper sets `awaited`, and then reads the status once more before it sleeps.
  std::uint32_t awaited = p.id + 1;
  if (world.awaited.load() == awaited && world.awaited.compare_exchange_strong(awaited, 0)) {
    futex_wake(world.awaited, 1);
  }
  stop_entry(epoch).slot(p.id).record_arrival(arrived, p.goroutine.load(std::memory_order_relaxed));
}

}  // namespace

constinit World world{};

[[gnu::noinline]] void stand_still(Processor& p) {
  for (std::uint32_t epoch = stop_epoch().load(); is_stopping(epoch); epoch = stop_epoch().load()) {
    torture();
    const Time arrived = now();
    p.status.store(ProcessorState::kStopped);
    announce_arrival(p, epoch, arrived);
    torture();
    await_epoch_change(p, epoch, arrived);
    const Time resumed = now();
    p.status.store(ProcessorState::kRunning);
    stop_entry(epoch).slot(p.id).resumed.store(resumed, std::memory_order_relaxed);
    torture();
  }
}

[[gnu::noinline]] void stop_in_place(Machine& m) {
  Goroutine& g = *m.goroutine;
  const int saved_errno = *m.errno_location;  // it may help the collector meanwhile
  g.held_stack_pointer = spill_registers();
  stand_still(*m.processor);
  hand_over_roots(g);
  *m.errno_location = saved_errno;
  g.held_stack_pointer = nullptr;
}

[[gnu::noinline]] void note_departure(Processor& p, std::uint32_t epoch) {
  announce_arrival(p, epoch, now());
}

void wake_stopped_processors() {
  if (standing.sleepers.load() == 0) return;
  standing.wake_ups.fetch_add(1);
  futex_wake(standing.wake_ups);
}

void WorldStop::run_in_parallel(int helpers, FunctionRef<void(int p)> task) const {
  standing.task = &task;
  change_seats([&](Seats& seats) {
    seats = {seats.task + 1, static_cast<std::uint16_t>(std::max(helpers, 0)), 0};
  });
  if (helpers > 0) wake_stopped_processors();
  // An idle P that is started now stands still at once, and so finds the task.
  for (const Processor& p : processors) helpers -= p.is(ProcessorState::kStopped) ? 1 : 0;
  while (helpers-- > 0 && start_idle_processor(false)) {
  }

  task(current_processor()->id);

  change_seats([](Seats& seats) { seats.free = 0; });
  for (Backoff backoff; standing.seats.load().taken != 0;) backoff.wait();
}

void await_restart() {
  for (const Processor& p : processors) {
    for (Backoff backoff; p.is(ProcessorState::kStopped);) {
      safepoint();
      const Region region;  // if another stop has to wait for this, the runtime is to blame
      backoff.wait_awake();
    }
  }
}

}  // namespace stw::rt
