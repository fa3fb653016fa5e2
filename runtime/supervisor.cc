#include "runtime/supervisor.h"

#include <system_error>
#include <thread>

#include "runtime/idle.h"
#include "runtime/placement.h"
#include "runtime/poller.h"
#include "runtime/roots.h"
#include "runtime/signals.h"
#include "runtime/spawn.h"
#include "runtime/stopper.h"
#include "runtime/sysmon.h"
#include "runtime/trace.h"
#include "runtime/world.h"

namespace stw::rt {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

Doorbell bell;
std::atomic<Time> time_limit;

class Freeze final : public Policy {
 public:
  constexpr explicit Freeze(SignalRequest request) : Policy({}), request_(request) {}

  void request(Processors running) const override { mark(running); }

  void retry(Processors late) const override { mark_and_signal(late, request_); }

 private:
  SignalRequest request_;
};

// A stop that never restarts. The program goes on to use malloc and stdio, so at first a goroutine
// is frozen only in its own code, holding no lock. One that never gets there is frozen where it is.
void freeze(const Ending& ended) {
  constexpr Duration kPatience = milliseconds(250);
  constexpr Duration kLastResort = seconds(2);
  // A stop that is under way is a sample like any other, and is allowed to finish.
  const Time give_up = ended.outcome == Outcome::kFailed ? now() + kLastResort : kNever;
  while (world.claimed.exchange(true)) {
    if (world.abandoned.load() || now() > give_up) return;
    sleep_thread_until(now() + milliseconds(1));
  }
  // Ps record the end of the last stop as they wake from it.
  for (const Time until = now() + kPatience; now() < until && !last_stop_is_recorded();) {
    sleep_thread_until(now() + milliseconds(1));
  }
  static constexpr Freeze kPolitely(kPreemptRequest);
  static constexpr Freeze kAnywhere(kStopAnywhereRequest);
  world.sparing_lock_holders.store(true);
  Stopper stopper(kPolitely, nullptr, now());
  if (stopper.stop(now() + kPatience, false)) return;
  world.sparing_lock_holders.store(false);
  stopper.insist(kAnywhere, now() + kLastResort);
}

void create_processors() {
  processors = {static_cast<Processor*>(reserve_memory(settings.procs * sizeof(Processor), "Ps")),
                static_cast<std::size_t>(settings.procs)};
  for (int id = settings.procs - 1; id >= 0; --id) {
    Processor& p = processors[id];
    p.id = id;
    p.slice.store(1);
    if (id != 0) add_idle_processor(p);
  }
}

void start_main(detail::FunctionRef<void()> main) {
  Processor& p = processors[0];
  p.queue.push(create_goroutine(p, "main", detail::call_closure<decltype(main)>,
                                detail::make_closure(main), false));
  shared.spinning.fetch_add(1);
  create_machine(&p);
}

}  // namespace

constinit Settings settings;
constinit std::span<Processor> processors;

const Ending& supervise(const Settings& chosen, Time limit, detail::FunctionRef<void()> main) {
  settings = chosen;
  time_limit.store(limit);
  create_processors();
  reserve_goroutines();
  shared.queue.reserve();
  reserve_stop_log();
  stall_log.reserve();
  if (settings.trace) trace_log.reserve();
  start_placement();
  start_poller();
  install_signal_handlers();

  set_running(true);
  std::thread sysmon;
  try {
    sysmon = std::thread(run_sysmon);
  } catch (const std::system_error& error) {
    report_failure("out of threads: cannot start sysmon: %s (see ulimit -u)", error.what());
  }
  // One for each other P and one to wait for events, so that none is created in mid-measurement.
  for (int i = 0; i < settings.procs && ending() == nullptr; ++i) create_machine(nullptr);
  if (ending() == nullptr) start_main(main);

  while (ending() == nullptr) {
    bell.wait(time_limit.load());
    create_awaited_machines();
    if (now() >= time_limit.load()) report_ending(Outcome::kOk, EndedBy::kDuration);
  }
  freeze(*ending());
  dismiss_sysmon();
  if (sysmon.joinable()) sysmon.join();
  for (Processor& p : processors) end_span(p);
  excuse_leftovers();
  set_running(false);
  return *ending();
}

void set_time_limit(Time limit) {
  time_limit.store(limit);
  wake_supervisor();
}

void wake_supervisor() { bell.ring(); }

void* storage_of(int p) { return processors[p].storage.data(); }

}  // namespace stw::rt
