#include "lab/analysis/waits.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace stw::lab {
namespace {

bool was_asked(const ProcessorRecord& p) {
  return p.activity == Activity::kRunning || p.activity == Activity::kRuntime;
}

// Absent unless the record has the arrival of every P that was asked.
std::optional<std::int64_t> last_arrival(const StopRecord& stop) {
  if (stop.ps.empty() || stop.timed_out) return std::nullopt;
  std::int64_t last_ns = 0;
  for (const ProcessorRecord& p : stop.ps) {
    if (!was_asked(p)) continue;
    if (!p.arrived_ns) return std::nullopt;
    last_ns = std::max(last_ns, *p.arrived_ns);
  }
  return last_ns;
}

// The part of the first request that is made for all threads at once, such as an mprotect.
std::int64_t broadcast_ns(const StopRecord& stop) {
  // Patching ends as soon as the last thread has stopped, so its length is the threads' doing.
  if (stop.patched_sites != 0) return 0;
  return std::max<std::int64_t>(stop.asking_ns - stop.signalling_ns, 0);
}

// A thread that has just been woken is soon waiting again, so the busiest few requests do not
// count.
int busy_threads(const std::vector<SplitWait>& requests) {
  Distribution busy;
  for (const SplitWait& request : requests) busy.add(request.mutators);
  return static_cast<int>(busy.percentile(0.95).value);
}

}  // namespace

void Waits::merge(const Waits& other) {
  requests.insert(requests.end(), other.requests.begin(), other.requests.end());
  signal_ns.merge(other.signal_ns);
  threads = std::max(threads, other.threads);
  runs += other.runs;
  watched_ns += other.watched_ns;
  several_late_threads |= other.several_late_threads;
}

void WaitCollector::add(const StopRecord& stop) {
  const std::optional<std::int64_t> arrived_ns = last_arrival(stop);
  const bool stopper_was_slow = stop.holdout && stop.holdout->name == kStopperName;
  const std::int64_t until_ns = std::max(arrived_ns.value_or(stop.ttsp_ns), stop.asking_ns);
  stops_.push_back(
      {.ttsp_ns = stop.ttsp_ns,
       .from_ns = stopper_was_slow ? until_ns : broadcast_ns(stop),
       .until_ns = until_ns,
       .mutators =
           std::max(stop.running_ps, static_cast<int>(std::ranges::count_if(stop.ps, was_asked))),
       .signals = static_cast<int>(std::min<std::uint32_t>(stop.signals.sent, INT_MAX)),
       .timed_out = stop.timed_out,
       .is_forced =
           stop.reason == StopReason::kForced && stop.work.phase != Phase::kFinishMarking});

  if (stop.signals.sent != 0 && stop.signalling_ns > 0) {
    current_.signal_ns.add(stop.signalling_ns / stop.signals.sent);
  }
}

// A request may join a stop late, and then waits for only the last `ttsp_ns` of it.
void WaitCollector::add_request(std::size_t index, std::int64_t ttsp_ns) {
  const Stop& stop = stops_.at(index);
  const std::int64_t from_ns = std::max(stop.from_ns, stop.ttsp_ns - ttsp_ns);
  const std::int64_t thread_ns =
      std::max<std::int64_t>(std::min(stop.until_ns - from_ns, ttsp_ns), 0);
  current_.requests.push_back({ttsp_ns - thread_ns, thread_ns, earlier_stops_ + index,
                               stop.mutators, stop.signals, stop.timed_out});
}

std::size_t WaitCollector::end_run(const RunRecord& run) {
  for (const Request& request : run.requests) add_request(request.stop, request.ttsp_ns);
  // As in a Series, the stops stand in for the requests of a run that records none.
  for (std::size_t index = 0; run.requests.empty() && index < stops_.size(); ++index) {
    if (stops_[index].is_forced) add_request(index, stops_[index].ttsp_ns);
  }
  earlier_stops_ += std::exchange(stops_, {}).size();

  Waits waits = std::exchange(current_, {});
  if (is_fault(run.outcome) || run.oversubscribed || waits.requests.empty()) {
    waits = {};
  } else {
    waits.threads = std::max(run.program ? busy_threads(waits.requests) : run.procs - 1, 1);
    waits.runs = 1;
    waits.watched_ns = static_cast<double>(run.watched_ns > 0 ? run.watched_ns : run.wall_ns);
    waits.several_late_threads = run.several_late_threads;
  }
  ended_.push_back(std::move(waits));
  return ended_.size() - 1;
}

void WaitCollector::place_run(std::size_t number, const Cell& cell) {
  const Waits waits = std::exchange(ended_[number], {});
  if (waits.runs != 0) cells_[&cell].merge(waits);
}

const Waits* WaitCollector::of(const Cell& cell) const {
  const auto found = cells_.find(&cell);
  // The row is empty also where only plain threads ran, for which no stop waits.
  if (found == cells_.end() || cell.series[StopKind::kForced].size() == 0) return nullptr;
  return &found->second;
}

}  // namespace stw::lab
