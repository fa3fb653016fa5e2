#include "bench/yardstick/contestants.h"

#include <nlohmann/json.hpp>

#include "lab/analysis/series.h"
#include "lab/support/process.h"

namespace stw::bench {
namespace {

using enum Program;
using lab::Strings;

void append(Strings& words, const Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// Go and OCaml take the heap's size as a percentage on top of the live data.
constexpr int kOverheadPercent = 100 * (kHeapGrowth - 1);

// Each peer's environment is cleared of whatever the user has set to tune it.
Strings gopeer(const lab::fs::path& binary, const Side& side) {
  return {"env",
          "-uGOMEMLIMIT",
          fmt::format("GOGC={}", side.live_mib > 0 ? kOverheadPercent : 100),
          fmt::format("GOMAXPROCS={}", side.procs),
          side.program == kGo126NoSignals ? "GODEBUG=asyncpreemptoff=1" : "GODEBUG=",
          binary};
}

Strings hotspot(const Peers& peers, const Side& side, const Strings& collector) {
  const std::string log = peers.java_classes / "safepoints.log";
  Strings words{"env", "-uJAVA_TOOL_OPTIONS", "-uJDK_JAVA_OPTIONS", "-u_JAVA_OPTIONS", peers.java};
  append(words, collector);
  append(words, {fmt::format("-XX:ActiveProcessorCount={}", side.procs), "-XX:-UsePerfData",
                 "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::outlined*",
                 fmt::format(R"(-Xlog:safepoint:file="{}":none:filecount=0)", log),
                 "-Dsafepoints=" + log});
  if (side.live_mib > 0) {
    const int mib = kHeapGrowth * side.live_mib;
    append(words,
           {fmt::format("-Xms{}m", mib), fmt::format("-Xmx{}m", mib), "-XX:+AlwaysPreTouch"});
  } else {
    append(words, {"-XX:CompileCommand=compileonly,Loads::*"});  // Stops.java says why.
  }
  append(words, {"-cp", peers.java_classes, "Peer"});
  return words;
}

Strings launcher(const Side& side, const Peers& peers) {
  const std::string procs = std::to_string(side.procs);
  switch (side.program) {
    case kStwlab: {
      Strings words{STWLAB_COMMAND, "run", "--procs", procs};
      if (side.live_mib > 0) append(words, {"--heap-growth", std::to_string(kHeapGrowth)});
      return words;
    }
    case kTwin: return {STWLAB_TWIN, procs};
    case kGo126:
    case kGo126NoSignals: return gopeer(peers.go126, side);
    case kGo113: return gopeer(peers.go113, side);
    case kG1: return hotspot(peers, side, {"-XX:+UseG1GC"});
    case kG1UnpolledLoops:
      return hotspot(peers, side, {"-XX:+UseG1GC", "-XX:-UseCountedLoopSafepoints"});
    case kParallelGc: return hotspot(peers, side, {"-XX:+UseParallelGC"});
    // ZGC cannot compress pointers, and would otherwise need 40 bytes for a node.
    case kZgc: return hotspot(peers, side, {"-XX:+UseZGC", "-XX:+UseCompactObjectHeaders"});
    case kShenandoah: return hotspot(peers, side, {"-XX:+UseShenandoahGC"});
    case kOcaml: return {"env", fmt::format("OCAMLRUNPARAM=o={}", kOverheadPercent), peers.ocaml};
    case kBoehm:
      if (side.live_mib == 0) return {STWLAB_NATIVE_PEER, "boehm"};
      return {"env", fmt::format("GC_INITIAL_HEAP_SIZE={}M", kHeapGrowth * side.live_mib),
              STWLAB_NATIVE_PEER, "boehm"};
    case kMalloc: return {STWLAB_NATIVE_PEER, "malloc"};
  }
  return {};
}

void add_percentiles(Trial& trial, std::string_view name, const lab::Distribution& samples) {
  if (samples.size() == 0) return;
  for (const int percent : {50, 99}) {
    const lab::Estimate sample = samples.percentile(percent / 100.0);
    trial.figures[fmt::format("{}_p{}_ns", name, percent)] = sample.at_least ? kHang : sample.value;
  }
}

// Gives a run of the stwlab command the keys that the peers use.
Trial summarise(const lab::RunRecord& run) {
  using lab::StopKind;
  Trial trial{run.metrics, run.outcome == Outcome::kHeldUp};
  trial.figures["wall_ns"] = static_cast<double>(run.wall_ns);
  trial.figures["peak_rss_bytes"] = static_cast<double>(run.peak_rss_bytes);
  lab::SeriesBuilder builder;
  for (const StopRecord& stop : run.stops) builder.add(stop);
  const lab::SeriesByKind series = std::move(builder).finish(run);
  add_percentiles(trial, "ttsp", series[StopKind::kForced].ttsp.all);
  add_percentiles(trial, "pause", series[StopKind::kForced].pause.all);
  add_percentiles(trial, "cycle_pause", series[StopKind::kHeap].cycle_pause);
  // The peers do not tell a cycle's stops apart either.
  lab::Distribution gc_pauses = series[StopKind::kHeap].pause.all;
  gc_pauses.merge(series[StopKind::kHeapFinish].pause.all);
  add_percentiles(trial, "gc_pause", gc_pauses);
  return trial;
}

Trial parse_line(const std::string& output) {
  Trial trial;
  const auto line = nlohmann::json::parse(output, nullptr, /*allow_exceptions=*/false);
  if (!line.is_object()) {
    trial.error = "printed no line of JSON: " + lab::shorten(output, 2000);
    return trial;
  }
  for (const auto& [key, value] : line.items()) {
    if (value.is_number()) trial.figures[key] = value.get<double>();
    if (key == "runtime" && value.is_string()) trial.runtime = value.get<std::string>();
    if (!value.is_array()) continue;
    lab::Distribution samples;
    for (const auto& sample : value) samples.add(sample.get<std::int64_t>());
    add_percentiles(trial, key.substr(0, key.rfind('_')), samples);
  }
  return trial;
}

}  // namespace

bool Peers::have(Program program) const {
  switch (program) {
    case kGo126:
    case kGo126NoSignals: return !go126.empty();
    case kGo113: return !go113.empty();
    case kG1:
    case kG1UnpolledLoops:
    case kParallelGc:
    case kZgc:
    case kShenandoah: return !java.empty();
    case kOcaml: return !ocaml.empty();
    default: return true;
  }
}

Strings command_line(const Side& side, const Peers& peers) {
  Strings words = launcher(side, peers);
  for (const std::string& word : lab::split(side.arguments, ' ')) {
    words.push_back(word.ends_with(".cc") ? STWLAB_YARDSTICK_SOURCES "/" + word : word);
  }
  return words;
}

Trial run_trial(const Side& side, const Peers& peers, int seed) {
  const lab::File results = lab::scratch_file();
  lab::Command process{
      .arguments = command_line(side, peers), .reply = results.get(), .time_limit = side.patience};
  if (side.program == kStwlab) {
    // The results go to the reply descriptor, apart from any warning.
    process.arguments.insert(process.arguments.begin(), {"sh", "-c", R"(exec "$0" "$@" >&3)"});
    append(process.arguments, {"--seed", std::to_string(seed), "--json", "-"});
  }
  const lab::Exit exit = lab::run_process(process);
  Trial trial;
  if (exit.timed_out) {
    trial.hung = true;
  } else if (!exit.succeeded()) {
    trial.error = exit.describe() + exit.last_words();
  } else if (side.program == kStwlab) {
    std::rewind(results.get());
    lab::read_results(results.get(), "stwlab's results",
                      {.on_run = [&](lab::RunRecord&& run) { trial = summarise(run); }});
  } else {
    trial = parse_line(exit.output);
  }
  return trial;
}

}  // namespace stw::bench
