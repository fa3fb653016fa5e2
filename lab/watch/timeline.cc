#include "lab/watch/timeline.h"

#include <algorithm>
#include <cstring>

namespace stw::lab {
namespace {

using watch::EventKind;

std::string text_of(const watch::ThreadName& name) {
  return {name.data(), strnlen(name.data(), name.size())};
}

std::optional<std::int64_t> count(std::optional<Duration> time) {
  return time ? std::optional(time->count()) : std::nullopt;
}

void add_threads(StopRecord& stop, const StopStory& story) {
  for (const auto& [id, thread] : story.threads) {
    const bool collects = id == story.collector;
    stop.running_ps += collects ? 0 : 1;
    stop.ps.push_back({collects ? Activity::kRequesting : Activity::kRunning,
                       static_cast<std::uint64_t>(id), thread_label(id, thread),
                       count(thread.arrived), count(thread.resumed)});
  }
}

CollectorWork work_of(const StopStory& story, Duration restarting) {
  // In incremental mode, Boehm gives up a marking that outlasts its time limit.
  const std::optional<Duration> marked = story.time_of(EventKind::kMarked);
  CollectorWork work;
  work.phase = marked ? Phase::kCollect : Phase::kNone;
  work.cycle = static_cast<std::uint32_t>(story.before.collections + 1);
  work.mark_ns =
      (marked.value_or(restarting) - story.time_of(EventKind::kMarking).value_or(restarting))
          .count();
  work.heap_bytes = story.before.used_bytes;
  work.live_bytes = story.after.used_bytes;
  return work;
}

}  // namespace

std::optional<Duration> StopStory::time_of(EventKind step) const {
  const auto found = steps.find(step);
  return found == steps.end() ? std::nullopt : std::optional(found->second - requested);
}

void Timeline::add(const watch::Event& event) {
  if (stops_.empty() || event.stop > stops_.back().number)
    stops_.emplace_back().number = event.stop;
  StopStory* stop = find(event.stop);
  if (stop == nullptr) return;
  const rt::Time time{Duration(event.at_ns)};
  ThreadStory& thread = stop->threads[event.thread];
  switch (event.kind) {
    case EventKind::kAsked: ++stop->signals; return;
    case EventKind::kArrived:
      // A signal that was left over from the stop before can make a thread pass through the handler
      // without stopping. Its last arrival is the true one.
      thread.arrived = time - stop->requested;
      thread.resumed.reset();
      if (event.cpu.since_ns == 0) return;
      thread.clocked_at = rt::Time(Duration(event.cpu.since_ns)) - stop->requested;
      thread.cpu_used = Duration(event.cpu.used_ns);
      return;
    case EventKind::kRequested:
      stop->requested = time;
      stop->collector = event.thread;
      stop->before = event.heap;
      break;
    case EventKind::kResumed:
    case EventKind::kRestarted:
      thread.resumed = time - stop->requested;
      thread.name = text_of(event.name);
      if (event.kind == EventKind::kResumed) return;
      break;
    case EventKind::kSwept: stop->after = event.heap; break;
    default: break;
  }
  stop->steps[event.kind] = time;
}

StopStory* Timeline::find(std::uint64_t number) {
  const auto found = std::find_if(stops_.rbegin(), stops_.rend(),
                                  [&](const StopStory& stop) { return stop.number == number; });
  return found == stops_.rend() ? nullptr : &*found;
}

StopStory* Timeline::waiting() {
  if (stops_.empty()) return nullptr;
  StopStory& last = stops_.back();
  return last.collector != 0 && last.is_waiting() ? &last : nullptr;
}

std::optional<StopStory> Timeline::take_settled(bool program_has_ended) {
  // A thread may report that it has resumed as late as just before it stops for the next time.
  if (stops_.size() <= (program_has_ended ? 0 : 2)) return std::nullopt;
  StopStory oldest = std::move(stops_.front());
  stops_.pop_front();
  return oldest;
}

std::optional<StopRecord> record_of(const StopStory& story, rt::Time start) {
  StopRecord stop;
  stop.at_ns = (story.requested - start).count();
  stop.reason = StopReason::kHeap;
  stop.signals.sent = story.signals;
  add_threads(stop, story);
  if (story.is_waiting()) {
    if (story.seen_waiting == Duration{}) return std::nullopt;
    stop.timed_out = true;
    stop.ttsp_ns = stop.pause_ns = story.seen_waiting.count();
    return stop;
  }
  const std::optional<Duration> restarting = story.time_of(EventKind::kRestarting);
  if (!restarting || !story.time_of(EventKind::kRestarted)) return std::nullopt;
  for (const ProcessorRecord& p : stop.ps) {
    stop.pause_ns = std::max(stop.pause_ns, p.resumed_ns.value_or(0));
  }
  stop.ttsp_ns = story.time_of(EventKind::kStopped)->count();
  stop.stopped_ns = restarting->count() - stop.ttsp_ns;
  stop.restart_ns = stop.pause_ns - restarting->count();
  stop.work = work_of(story, *restarting);
  return stop;
}

std::vector<Stall> stalls_of(const StopStory& story, rt::Time start) {
  const auto lane = std::distance(story.threads.begin(), story.threads.find(story.collector));
  std::vector<Stall> stalls;
  for (const auto& [first, last] : {std::pair{EventKind::kPreparing, EventKind::kRequested},
                                    std::pair{EventKind::kSweeping, EventKind::kSwept}}) {
    const std::optional<Duration> from = story.time_of(first);
    const std::optional<Duration> until = story.time_of(last);
    if (!from || !until) continue;
    stalls.push_back({(story.requested + *from - start).count(), (*until - *from).count(),
                      static_cast<int>(lane), StallKind::kSweep});
  }
  return stalls;
}

std::string thread_label(pid_t id, const ThreadStory& thread) {
  return (thread.name.empty() ? "thread" : thread.name) + "[" + std::to_string(id) + "]";
}

}  // namespace stw::lab
