// Each run is a process. Slices on one track must nest, so a P has three: its goroutines, its part
// in stops, and its collector work. A syscall outlasts its P, and so is an asynchronous slice.
#include <algorithm>

#include "lab/output/exports.h"
#include "lab/output/holdouts.h"
#include "lab/support/files.h"

namespace stw::lab {
namespace {

constexpr int kWorldTrack = 1;
constexpr int kSysmonTrack = 2;
int goroutine_track(int p) { return 10 + 3 * p; }
int stop_track(int p) { return goroutine_track(p) + 1; }
int collector_track(int p) { return goroutine_track(p) + 2; }

std::string microseconds(std::int64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

class TraceExporter : public Exporter {
 public:
  explicit TraceExporter(std::FILE* file) : file_(file) {
    put(file_, R"({"displayTimeUnit":"ns","traceEvents":[)");
  }

  void add(const RunRecord& run, std::size_t number) override {
    process_ = number;
    origin_ns_ = 0;
    const auto include = [&](const auto& records) {
      for (const auto& record : records) origin_ns_ = std::min(origin_ns_, record.at_ns);
    };
    include(run.trace);
    include(run.warmup_stops);
    include(run.stops);
    include(run.stalls);

    name_tracks(run);
    add_stops(run);
    for (const Stall& stall : run.stalls) {
      slice(collector_track(stall.p), name_of(stall.kind), stall.at_ns, stall.duration_ns);
    }
    for (const TraceEvent& event : run.trace) add_event(event);
  }

  void finish() override { put(file_, "\n]}\n"); }

 private:
  void emit(char phase, int track, std::string_view name, std::string_view rest) {
    put(file_, fmt::format(R"({}{{"ph":"{}","pid":{},"tid":{},"name":{},{}}})",
                           std::exchange(first_, false) ? "\n" : ",\n", phase, process_,
                           track_id(track), json_string(name), rest));
  }

  // Perfetto takes a thread's number to be unique among all processes.
  std::size_t track_id(int track) const { return process_ * 10'000 + track; }

  std::string stamp(std::int64_t at_ns) const {
    return "\"ts\":" + microseconds(at_ns - origin_ns_);
  }

  void slice(int track, std::string_view name, std::int64_t at_ns, std::int64_t duration_ns,
             std::string_view arguments = "") {
    emit('X', track, name,
         fmt::format(R"({},"dur":{},"args":{{{}}})", stamp(at_ns), microseconds(duration_ns),
                     arguments));
  }

  void name_tracks(const RunRecord& run) {
    const auto name = [&](int track, const char* what, const std::string& text) {
      emit('M', track, what, R"("args":{"name":)" + json_string(text) + "}");
    };
    name(kWorldTrack, "process_name", describe_run(run));
    name(kWorldTrack, "thread_name", "stops");
    name(kSysmonTrack, "thread_name", "sysmon");
    // A watched program has a lane for each thread, however many CPUs there are.
    int lanes = run.procs;
    for (const StopRecord& stop : run.stops)
      lanes = std::max(lanes, static_cast<int>(stop.ps.size()));
    for (int p = 0; p < lanes; ++p) {
      name(goroutine_track(p), "thread_name", fmt::format("P{}", p));
      name(stop_track(p), "thread_name", fmt::format("P{} in stops", p));
      name(collector_track(p), "thread_name", fmt::format("P{} collector work", p));
    }
  }

  // A stop lasts until its last P runs again, which can be after the next request. Perfetto drops
  // slices that do not nest, so each is cut where the next stop on its track begins.
  void add_stops(const RunRecord& run) {
    std::multimap<std::int64_t, std::pair<const StopRecord*, std::string_view>, std::greater<>>
        latest_first;
    for (const StopRecord& stop : run.warmup_stops) {
      latest_first.insert({stop.at_ns, {&stop, "warm-up"}});
    }
    for (const StopRecord& stop : run.stops) {
      latest_first.insert({stop.at_ns, {&stop, name_of(stop.reason)}});
    }
    next_stop_ns_.clear();
    for (const auto& [at_ns, entry] : latest_first) add_stop(*entry.first, entry.second);
  }

  std::int64_t cut(int track, std::int64_t at_ns, std::int64_t length_ns) const {
    const auto next = next_stop_ns_.find(track);
    return next == next_stop_ns_.end() ? length_ns : std::min(length_ns, next->second - at_ns);
  }

  void add_stop(const StopRecord& stop, std::string_view kind) {
    slice(kWorldTrack, fmt::format("{} stop", kind), stop.at_ns,
          cut(kWorldTrack, stop.at_ns, stop.pause_ns),
          fmt::format(R"("pause_ns":{},"timed_out":{},"phase":"{}","cycle":{},"holdout":{})",
                      stop.pause_ns, stop.timed_out, name_of(stop.work.phase), stop.work.cycle,
                      json_string(stop.holdout ? describe_holdout(*stop.holdout) : "")));
    const std::int64_t stopped_at = stop.at_ns + stop.ttsp_ns;
    const auto part = [&](int track, const char* name, std::int64_t at_ns, std::int64_t length_ns) {
      length_ns = cut(track, at_ns, length_ns);
      if (length_ns > 0) slice(track, name, at_ns, length_ns);
    };
    part(kWorldTrack, "time-to-safepoint", stop.at_ns, stop.ttsp_ns);
    part(kWorldTrack, "stopped", stopped_at, stop.stopped_ns);
    part(kWorldTrack, "mark", stopped_at, stop.work.mark_ns);
    part(kWorldTrack, "sweep", stopped_at + stop.work.mark_ns, stop.work.sweep_ns);
    part(kWorldTrack, "restart", stopped_at + stop.stopped_ns, stop.restart_ns);
    next_stop_ns_[kWorldTrack] = stop.at_ns;

    int index = 0;
    for (const ProcessorRecord& p : stop.ps) {
      const int track = stop_track(index++);
      if (p.activity != Activity::kRunning && p.activity != Activity::kRuntime) continue;
      const std::int64_t arrived_ns = p.arrived_ns.value_or(stop.ttsp_ns);
      part(track, "awaited", stop.at_ns, arrived_ns);
      part(track, "standing still", stop.at_ns + arrived_ns, p.resumed_ns.value_or(0) - arrived_ns);
      next_stop_ns_[track] = stop.at_ns;
    }
  }

  void add_event(const TraceEvent& event) {
    const std::string about = fmt::format(R"("goroutine":{},"p":{})", event.goroutine, event.p);
    const std::string name =
        event.name.empty() ? fmt::format("goroutine {}", event.goroutine) : event.name;
    if (event.kind == TraceKind::kGoroutine) {
      slice(goroutine_track(event.p), name, event.at_ns, event.duration_ns, about);
    } else if (event.kind == TraceKind::kSyscall) {
      const std::string id =
          fmt::format(R"(,"cat":"syscall","id2":{{"local":"{:#x}"}})", event.goroutine);
      emit('b', goroutine_track(event.p), "syscall",
           stamp(event.at_ns) + id + ",\"args\":{" + about + "}");
      emit('e', goroutine_track(event.p), "syscall", stamp(event.at_ns + event.duration_ns) + id);
    } else {
      const bool by_sysmon = event.kind == TraceKind::kMark || event.kind == TraceKind::kHandOff;
      emit('i', by_sysmon ? kSysmonTrack : stop_track(event.p), name_of(event.kind),
           stamp(event.at_ns) + R"(,"s":"t","args":{)" + about + "}");
    }
  }

  std::FILE* file_;
  bool first_ = true;
  std::size_t process_ = 0;
  std::map<int, std::int64_t> next_stop_ns_;  // by track
  std::int64_t origin_ns_ = 0;  // times must not be negative, and set-up comes before zero
};

}  // namespace

std::unique_ptr<Exporter> trace_exporter(std::FILE* file) {
  return std::make_unique<TraceExporter>(file);
}

}  // namespace stw::lab
