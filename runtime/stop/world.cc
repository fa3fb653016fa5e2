#include "runtime/stop/world.h"

#include <stwlab/runtime/collector_support.h>
#include <stwlab/runtime/cpu_meter.h>

#include "runtime/base/torture.h"
#include "runtime/mutator/placement.h"
#include "runtime/observe/stop_log.h"

extern "C" {
alignas(128) std::uint32_t stw_stop_epoch = 0;
}

namespace stw::rt {
namespace {

// A little more than a sleep and a wake-up cost.
constexpr Duration kSpinTime = std::chrono::microseconds(100);

// Work for the mutators that stand still. A mutator takes a seat and counts itself in with one
// swap.
struct Seats {
  std::uint32_t offer;  // numbers the offers of work, so that a mutator joins each only once
  std::uint16_t free;
  std::uint16_t taken;
};

struct alignas(2 * kCacheLineBytes) {
  std::atomic<Seats> seats;
  const FunctionRef<void(int)>* work;  // published by `seats`
  std::atomic<std::uint32_t> sleepers;
  std::atomic<std::uint32_t> wake_ups;  // what they sleep on
} standing;

template <class Change>
void change_seats(Change change) {
  Seats seats = standing.seats.load();
  for (;;) {
    Seats changed = seats;
    change(changed);
    if (standing.seats.compare_exchange_weak(seats, changed)) return;
  }
}

bool has_seat(Seats seats, std::uint32_t last_offer) {
  return seats.free != 0 && seats.offer != last_offer;
}

// A CpuMeter would begin with a system call, and so be late for the restart of a short stop.
void charge_spinning(Time from, Time until) {
  if (!world.may_spin.load(std::memory_order_relaxed)) return;
  charge_cpu(CpuAccount::kSpinning, std::min(until - from, kSpinTime));
}

bool help(const Mutator& mutator, std::uint32_t& last_offer, Time spin_from) {
  Seats seats = standing.seats.load();
  if (!has_seat(seats, last_offer)) return false;
  Seats seated = seats;
  --seated.free;
  ++seated.taken;
  if (standing.seats.compare_exchange_strong(seats, seated)) {
    last_offer = seats.offer;
    charge_spinning(spin_from, now());
    const CpuMeter collecting(CpuAccount::kCollector);
    (*standing.work)(mutator.id);
    change_seats([](Seats& left) { --left.taken; });
  }
  return true;
}

// Returns when its last spell of spinning began.
Time await_epoch_change(const Mutator& mutator, std::uint32_t epoch, Time arrived) {
  std::uint32_t last_offer = 0;
  Time spin_from = arrived;
  for (unsigned round = 1; stop_epoch().load() == epoch; ++round) {
    if (help(mutator, last_offer, spin_from)) {
      spin_from = now();
    } else if (world.may_spin.load(std::memory_order_relaxed) &&
               (round % 64 != 0 || now() - spin_from < kSpinTime)) {
      cpu_relax();
    } else {
      // The stopper changes the epoch or the seats, and then reads `sleepers`.
      const std::uint32_t wake_ups = standing.wake_ups.load();
      standing.sleepers.fetch_add(1);
      if (stop_epoch().load() == epoch && !has_seat(standing.seats.load(), last_offer)) {
        futex_wait(standing.wake_ups, wake_ups);
      }
      standing.sleepers.fetch_sub(1);
      const bool will_help = has_seat(standing.seats.load(), last_offer);
      if (will_help && !world.cpus_are_short.load(std::memory_order_relaxed)) leave_shared_cpu();
    }
  }
  return spin_from;
}

void wake_stopper(const Mutator& mutator) {
  // The stopper sets `awaited`, and then reads the status once more before it sleeps.
  std::uint32_t awaited = mutator.id + 1;
  if (world.awaited.load() == awaited && world.awaited.compare_exchange_strong(awaited, 0)) {
    futex_wake(world.awaited, 1);
  }
}

void announce_arrival(Mutator& mutator, std::uint32_t epoch, Time arrived) {
  wake_stopper(mutator);
  stop_entry(epoch)
      .slot(mutator.id)
      .record_arrival(arrived, mutator.task.load(std::memory_order_relaxed));
}

}  // namespace

constinit World world{};

[[gnu::noinline]] void stand_still(Mutator& mutator) {
  for (std::uint32_t epoch = stop_epoch().load(); is_stopping(epoch); epoch = stop_epoch().load()) {
    torture();
    const Time arrived = now();
    mutator.status.store(MutatorState::kStopped);
    announce_arrival(mutator, epoch, arrived);
    torture();
    const Time spin_from = await_epoch_change(mutator, epoch, arrived);
    const Time resumed = now();
    mutator.status.store(MutatorState::kRunning);
    stop_entry(epoch).slot(mutator.id).resumed.store(resumed, std::memory_order_relaxed);
    charge_spinning(spin_from, resumed);
    torture();
  }
}

[[gnu::noinline]] void note_departure(Mutator& mutator, std::uint32_t epoch) {
  // If this thread was delayed after it left, another may hold the mutator by now, and the arrival
  // is then that one's to record.
  if (mutator.thread.load() != current_thread()) return wake_stopper(mutator);
  announce_arrival(mutator, epoch, now());
}

void wake_stopped_processors() {
  if (standing.sleepers.load() == 0) return;
  standing.wake_ups.fetch_add(1);
  futex_wake(standing.wake_ups);
}

SharedWork::SharedWork(int helpers, FunctionRef<void(int id)> work) : work_(work) {
  standing.work = &work_;
  change_seats([&](Seats& seats) {
    seats = {seats.offer + 1, static_cast<std::uint16_t>(std::max(helpers, 0)), 0};
  });
  if (helpers > 0) wake_stopped_processors();
}

SharedWork::~SharedWork() {
  change_seats([](Seats& seats) { seats.free = 0; });
  for (Backoff backoff; standing.seats.load().taken != 0;) backoff.wait();
}

void await_restart() {
  for (const Mutator* mutator : mutators) {
    for (Backoff backoff; mutator->is(MutatorState::kStopped);) {
      safepoint();
      const Region region;  // if another stop has to wait for this, the runtime is to blame
      const CpuMeter waiting(CpuAccount::kSpinning);
      backoff.wait_awake();
    }
  }
}

}  // namespace stw::rt
