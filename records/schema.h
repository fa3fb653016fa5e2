// The fields of the result file, listed once for both the reader and the writer.
//
// Format 1 only grows. A field is never renamed, removed or newly required, and a reader skips the
// fields that it does not know.
#pragma once

#include "records/run_record.h"

namespace stw::lab::json {

inline constexpr int kFormat = 1;

enum Presence : std::uint8_t {
  kRequired,  // written, and demanded by the reader
  kAlways,    // written
  kIfSet,     // written unless zero or empty
  kNever,     // only read
};

struct FormatNumber {};

struct ResultFile {
  FormatNumber format;
  Values context;
  std::vector<RunRecord> runs;
};

template <class T, class Record>
concept Is = std::is_same_v<std::remove_const_t<T>, Record>;

void fields(Is<ResultFile> auto& file, auto&& field) {
  field("format", file.format, kRequired);
  field("context", file.context, kAlways);
  field("runs", file.runs, kRequired);
}

void fields(Is<RunRecord> auto& run, auto&& field) {
  field("workload", run.workload, kRequired);
  field("params", run.params, kAlways);
  field("derived_params", run.derived_params, kIfSet);
  field("param_help", run.param_help, kIfSet);
  field("preempt", run.preempt, kRequired);
  field("preempt_source", run.preempt_source, kIfSet);
  field("gc", run.gc, kRequired);
  field("gc_source", run.gc_source, kIfSet);
  field("procs", run.procs, kRequired);
  field("seed", run.seed, kAlways);
  field("placement", run.placement, kIfSet);
  field("settings", run.settings, kAlways);
  field("derived_settings", run.derived_settings, kIfSet);
  field("endless", run.endless, kIfSet);
  field("program", run.program, kIfSet);
  field("source_hash", run.source_hash, kAlways);
  field("runtime_hash", run.runtime_hash, kIfSet);
  field("build", run.build, kIfSet);
  field("id", run.id, kIfSet);
  field("context", run.context, kIfSet);
  field("oversubscribed", run.oversubscribed, kAlways);
  field("few_long_stretches", run.few_long_stretches, kIfSet);
  field("several_late_threads", run.several_late_threads, kIfSet);
  field("outcome", run.outcome, kRequired);
  field("error", run.error, kIfSet);
  field("ended_by", run.ended_by, is_lost(run.outcome) ? kNever : kAlways);
  field("wall_ns", run.wall_ns, kAlways);
  field("cpu_ns", run.cpu_ns, kIfSet);
  field("collector_cpu_ns", run.collector_cpu_ns, kIfSet);
  field("spin_cpu_ns", run.spin_cpu_ns, kIfSet);
  field("progress", run.progress, kIfSet);
  field("watched_ns", run.watched_ns, kIfSet);
  field("plain_thread_cpu_ns", run.plain_thread_cpu_ns, kIfSet);
  field("steal_ns", run.steal_ns, kAlways);
  field("peak_rss_bytes", run.peak_rss_bytes, kAlways);
  field("metrics", run.metrics, kAlways);
  field("workload_metrics", run.workload_metrics, kIfSet);
  field("source_lines", run.source_lines, kIfSet);
  field("stack_lines", run.stack_lines, kIfSet);
  field("warmup_stops", run.warmup_stops, kAlways);
  field("stops", run.stops, kRequired);
  field("requests", run.requests, kAlways);
  field("stalls", run.stalls, kAlways);
  field("trace", run.trace, kIfSet);
}

void fields(Is<OwnSource> auto& source, auto&& field) {
  field("file", source.file, kRequired);
  field("hash", source.hash, kRequired);
  field("instrumentation", source.instrumentation, kIfSet);
  field("reach", source.reach, kIfSet);
}

void fields(Is<StopRecord> auto& stop, auto&& field) {
  field("at_ns", stop.at_ns, kAlways);
  field("reason", stop.reason, kRequired);
  field("timed_out", stop.timed_out, kRequired);
  field("running_ps", stop.running_ps, kAlways);
  field("ttsp_ns", stop.ttsp_ns, kRequired);
  field("asking_ns", stop.asking_ns, kIfSet);
  field("signalling_ns", stop.signalling_ns, kIfSet);
  field("stopped_ns", stop.stopped_ns, kAlways);
  field("restart_ns", stop.restart_ns, kAlways);
  field("pause_ns", stop.pause_ns, kRequired);
  field("mark_ns", stop.work.mark_ns, kAlways);
  field("roots_ns", stop.work.roots_ns, kIfSet);
  field("sweep_ns", stop.work.sweep_ns, kAlways);
  field("lazy_sweep_ns", stop.work.lazy_sweep_ns, kIfSet);
  field("phase", stop.work.phase, kIfSet);
  field("cycle", stop.work.cycle, kIfSet);
  field("heap_bytes", stop.work.heap_bytes, kIfSet);
  field("live_bytes", stop.work.live_bytes, kIfSet);
  field("signals_sent", stop.signals.sent, kIfSet);
  field("signals_refused_foreign_code", stop.signals.refused_foreign_code, kIfSet);
  field("signals_refused_runtime", stop.signals.refused_runtime, kIfSet);
  field("patched_sites", stop.patched_sites, kIfSet);
  field("holdout", stop.holdout, kAlways);
  field("ps", stop.ps, kAlways);
}

void fields(Is<Holdout> auto& holdout, auto&& field) {
  field("goroutine", holdout.goroutine, kAlways);
  field("name", holdout.name, kAlways);
  field("cause", holdout.cause, kAlways);
  field("function", holdout.function, kIfSet);
  field("file", holdout.file, kIfSet);
  field("line", holdout.line, kIfSet);
  field("stack", holdout.stack, kIfSet);
  field("spells", holdout.spells, kIfSet);
}

void fields(Is<Spell> auto& spell, auto&& field) {
  field("until_ns", spell.until_ns, kRequired);
  field("cause", spell.cause, kRequired);
  field("code", spell.code, kAlways);
  field("function", spell.function, kIfSet);
  field("file", spell.file, kIfSet);
  field("line", spell.line, kIfSet);
  field("inlined_in", spell.inlined_in, kIfSet);
}

void fields(Is<Request> auto& request, auto&& field) {
  field("at_ns", request.at_ns, kAlways);
  field("ttsp_ns", request.ttsp_ns, kRequired);
  field("timed_out", request.timed_out, kRequired);
  field("stop", request.stop, kRequired);
}

void fields(Is<Frame> auto& frame, auto&& field) {
  field("function", frame.function, kAlways);
  field("file", frame.file, kIfSet);
  field("line", frame.line, kIfSet);
  field("object", frame.object, kIfSet);
  field("inlined", frame.inlined, kIfSet);
}

void fields(Is<ProcessorRecord> auto& p, auto&& field) {
  field("activity", p.activity, kAlways);
  field("goroutine", p.goroutine, kIfSet);
  field("name", p.name, kIfSet);
  field("arrived_ns", p.arrived_ns, kIfSet);
  field("resumed_ns", p.resumed_ns, kIfSet);
}

void fields(Is<Stall> auto& stall, auto&& field) {
  field("at_ns", stall.at_ns, kRequired);
  field("duration_ns", stall.duration_ns, kRequired);
  field("p", stall.p, kAlways);
  field("kind", stall.kind, kAlways);
}

void fields(Is<TraceEvent> auto& event, auto&& field) {
  field("at_ns", event.at_ns, kAlways);
  field("duration_ns", event.duration_ns, kIfSet);
  field("kind", event.kind, kAlways);
  field("p", event.p, kAlways);
  field("goroutine", event.goroutine, kIfSet);
  field("name", event.name, kIfSet);
}

void fields(Is<SourceLine> auto& source, auto&& field) {
  field("file", source.file, kAlways);
  field("line", source.line, kAlways);
  field("text", source.text, kAlways);
}

void fields(Is<Declarations> auto& declared, auto&& field) {
  field("workloads", declared.workloads, kRequired);
  field("policies", declared.policies, kRequired);
  field("collectors", declared.collectors, kRequired);
}

void fields(Is<Registered> auto& registered, auto&& field) {
  field("name", registered.name, kRequired);
  field("instrumentation", registered.instrumentation, kIfSet);
  field("reach", registered.reach, kIfSet);
}

void fields(Is<WorkloadInfo> auto& workload, auto&& field) {
  field("name", workload.name, kAlways);
  field("description", workload.description, kAlways);
  field("stops", workload.stops, kAlways);
  field("endless", workload.endless, kIfSet);
  field("params", workload.params, kAlways);
}

void fields(Is<ParamInfo> auto& param, auto&& field) {
  field("name", param.name, kAlways);
  field("help", param.help, kAlways);
  field("type", param.type, kAlways);
  field("default", param.fallback, kIfSet);
  field("min", param.min, kIfSet);
  field("max", param.max, kIfSet);
}

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Args>
inline constexpr bool kIsA<Template<Args...>, Template> = true;

}  // namespace stw::lab::json
