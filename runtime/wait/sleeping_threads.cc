#include "runtime/wait/sleeping_threads.h"

#include <algorithm>

#include "runtime/mutator/signals.h"
#include "runtime/platform/sleeping_call.h"
#include "runtime/scheduler/idle.h"
#include "runtime/scheduler/timers.h"
#include "runtime/wait/foreign_locks.h"

namespace stw::rt {
namespace {

// Each waiter that gives up its P keeps a thread. Past this many, one is added only once a slice.
constexpr int kAmpleThreads = 1024;

// Input and output outside stw::blocking is left to hold things up, short of stalling the program.
constexpr Duration kLongestInput = std::chrono::milliseconds(100);

// What a P was doing at sysmon's last look.
struct Sighting {
  std::uint32_t switches;
  Time since;  // it has run the same goroutine
  Time looked;
  Duration cpu_time;
  bool dozing;  // since the look before, its thread has not been busy all the time
};

std::array<Sighting, kMaxMutators> sightings;

void look_at(const Processor& p, Time time) {
  Sighting& seen = sightings[p.id];
  const std::uint32_t switches = p.switches.load(std::memory_order_relaxed);
  if (!p.is(MutatorState::kRunning) || switches != seen.switches) {
    seen = {.switches = switches, .since = time, .looked = {}, .cpu_time = {}, .dozing = false};
    return;
  }
  const Duration cpu_time = machine_of(p)->probe.cpu_time();
  seen.dozing = seen.looked != Time{} && 10 * (cpu_time - seen.cpu_time) < 9 * (time - seen.looked);
  seen.cpu_time = cpu_time;
  seen.looked = time;
}

bool is_wanted(const Processor& p) {
  return !p.queue.empty() || !shared.queue.empty() || sleeper_is_due();
}

std::optional<SleepingCall> sleeping_call_on(const Processor& p) {
  if (!sightings[p.id].dozing) return std::nullopt;
  return sleeping_call_of(machine_of(p)->thread.load());
}

bool waits_on_futex(const Processor& p) {
  const std::optional<SleepingCall> call = sleeping_call_on(p);
  return call && call->is_futex_wait();
}

bool is_dedicated(const Processor& p) { return p.dedicated.load(std::memory_order_relaxed); }

}  // namespace

bool relieve_sleeping_threads(Time time) {
  if (settings.program) return false;  // each of its threads has a P of its own
  if (shared.idle.load() != 0 || std::ranges::none_of(processors, is_wanted)) return false;
  for (const Processor& p : processors) {
    if (!is_dedicated(p)) look_at(p, time);
  }
  // While some P is at work the lock may soon be free, so a waiter keeps its P for a whole slice.
  const bool urgent =
      machine_count() < kAmpleThreads &&
      std::ranges::all_of(
          processors, [](const Processor& p) { return is_dedicated(p) || waits_on_futex(p); });
  bool asked = false;
  for (const Processor& p : processors) {
    if (is_dedicated(p) || !is_wanted(p)) continue;
    const Duration waited = time - sightings[p.id].since;
    if (!urgent && waited < std::min(settings.time_slice, kLongestInput)) continue;
    Machine& m = *machine_of(p);
    m.calls_seen = m.calls.load();
    const std::optional<SleepingCall> call = sleeping_call_on(p);
    if (call && (call->is_futex_wait() || (call->is_repeatable_io() && waited >= kLongestInput))) {
      m.syscall_seen.store(call->number);
      m.syscall_seen_at.store(call->stack_pointer);
      asked |= send_signal(m, kPassProcessorRequest);
    }
  }
  return asked;
}

void wait_without_processor(Machine& m, Interrupted& interrupted) {
  const long number = m.syscall_seen.load();
  if (interrupted.stack_pointer() != m.syscall_seen_at.load()) return;
  if (!interrupted.at_restarted_syscall(number) && !interrupted.at_failed_syscall()) return;
  const int saved_errno = *m.errno_location;
  const UnderForeignLock keep_thread;
  // No other request reaches the thread while it is in this handler.
  m.wait_site = interrupted.registers();
  m.has_wait_site.store(true);
  blocking([&] { interrupted.finish_syscall(number); });
  m.has_wait_site.store(false);
  *m.errno_location = saved_errno;
}

}  // namespace stw::rt
