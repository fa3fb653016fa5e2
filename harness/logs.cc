#include "harness/logs.h"

#include <stwlab/runtime/collector_support.h>

#include <algorithm>

#include "harness/holdout.h"
#include "runtime/observe/stop_log.h"
#include "runtime/observe/trace.h"

namespace stw::harness {
namespace {

using rt::Time;

std::int64_t between(Time from, Time to) { return (to - from).count(); }

ProcessorRecord read_slot(const rt::StopEntry& entry, const rt::StopSlot& slot) {
  ProcessorRecord p;
  p.activity = slot.activity;
  const Time arrived = slot.arrived.load();
  if (arrived == Time{} && !entry.timed_out) {
    // This P stopped running just as the request was made, and so the stop never waited for it.
    if (p.activity == Activity::kRunning) p.activity = Activity::kSyscall;
    if (p.activity == Activity::kRuntime) p.activity = Activity::kIdle;
  }
  const bool waited_for = p.activity == Activity::kRunning || p.activity == Activity::kRuntime;
  if (!waited_for && p.activity != Activity::kRequesting) return p;
  if (p.activity != Activity::kRuntime) {
    p.goroutine = slot.goroutine.id;
    p.name = slot.goroutine.name.data();
  }
  // A P that enters a syscall reads the clock after the stopper may have seen it go.
  if (waited_for && arrived != Time{} && (!entry.timed_out || arrived <= entry.stopped)) {
    p.arrived_ns = between(entry.requested, std::min(arrived, entry.stopped));
  }
  if (const Time resumed = slot.resumed.load(); resumed != Time{}) {
    p.resumed_ns = between(entry.requested, resumed);
  }
  return p;
}

StopRecord read_stop(const rt::StopEntry& entry, Time origin) {
  StopRecord stop;
  stop.at_ns = between(origin, entry.requested);
  stop.reason = entry.reason;
  stop.timed_out = entry.timed_out;
  stop.ttsp_ns = between(entry.requested, entry.stopped);
  stop.asking_ns = entry.asking.count();
  stop.signalling_ns = entry.signalling_ns;
  stop.stopped_ns = between(entry.stopped, entry.restarting);
  stop.work = entry.work;
  stop.signals = {entry.signals_sent, entry.refused_foreign_code, entry.refused_runtime};
  stop.patched_sites = entry.patched_sites;
  stop.pause_ns = stop.ttsp_ns + stop.stopped_ns;
  stop.ps.reserve(rt::processors_in_use());
  for (int id = 0; id < rt::processors_in_use(); ++id) {
    const ProcessorRecord& p = stop.ps.emplace_back(read_slot(entry, entry.slot(id)));
    stop.running_ps += p.activity == Activity::kRunning ? 1 : 0;
    stop.pause_ns = std::max(stop.pause_ns, p.resumed_ns.value_or(0));
  }
  stop.restart_ns = stop.pause_ns - stop.ttsp_ns - stop.stopped_ns;
  stop.holdout = find_holdout(entry.diagnosis, stop.ps);
  return stop;
}

}  // namespace

void read_logs(Time origin, std::size_t first_stop, Result& result) {
  for (std::size_t index = 0; index < rt::logged_stops(); ++index) {
    std::vector<StopRecord>& stops = index < first_stop ? result.warmup_stops : result.stops;
    stops.push_back(read_stop(rt::logged_stop(index), origin));
  }
  for (const rt::StallEntry& stall : rt::stall_log.entries()) {
    if (stall.begin < origin) continue;
    result.stalls.push_back(
        {between(origin, stall.begin), between(stall.begin, stall.end), stall.p, stall.kind});
  }
  for (const rt::TraceEntry& event : rt::trace_log.entries()) {
    result.trace.push_back({between(origin, event.begin), between(event.begin, event.end),
                            event.kind, event.p, event.goroutine.id, event.goroutine.name.data()});
  }
  for (const auto& [name, dropped] : {std::pair("stalls_dropped", rt::stall_log.dropped()),
                                      {"trace_events_dropped", rt::trace_log.dropped()}}) {
    if (dropped != 0) result.metrics[name] = static_cast<double>(dropped);
  }
}

}  // namespace stw::harness
