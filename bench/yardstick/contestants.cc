#include "bench/yardstick/contestants.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "lab/analysis/series.h"
#include "lab/support/process.h"

namespace stw::bench {
namespace {

lab::Strings command_line(const Command& command, const GoBinaries& go, int seed) {
  const std::string procs = std::to_string(command.procs);
  const auto gopeer = [&](const std::filesystem::path& binary, const std::string& debug) {
    // Whatever the user has set, Go runs with its defaults.
    return lab::Strings{
        "env",          "-uGOGC", "-uGOMEMLIMIT", "GOMAXPROCS=" + procs, "GODEBUG=" + debug,
        binary.string()};
  };
  switch (command.program) {
    case Program::kStwlab:
      // The results go to the reply descriptor, apart from any warning.
      return {"sh",  "-c",     R"(exec "$0" "$@" >&3)", STWLAB_COMMAND, "run", "--procs",
              procs, "--seed", std::to_string(seed),    "--json",       "-"};
    case Program::kTwin: return {STWLAB_TWIN, procs};
    case Program::kGo126: return gopeer(go.go126, "");
    case Program::kGo126NoSignals: return gopeer(go.go126, "asyncpreemptoff=1");
    case Program::kGo113: return gopeer(go.go113, "");
    case Program::kBoehm: return {STWLAB_BOEHM_PEER};
  }
  return {};
}

void add_percentiles(Trial& trial, const std::string& name, const lab::Distribution& samples) {
  if (samples.size() == 0) return;
  for (const int percent : {50, 99}) {
    const lab::Estimate sample = samples.percentile(percent / 100.0);
    trial.figures[fmt::format("{}_p{}_us", name, percent)] =
        sample.at_least ? kHang : sample.value / 1e3;
  }
}

// Gives a run of the stwlab command the keys that gopeer uses.
Trial summarise(const lab::RunRecord& run) {
  Trial trial;
  trial.hung = run.outcome == Outcome::kHeldUp;
  trial.figures = run.metrics;
  trial.figures["wall_ns"] = static_cast<double>(run.wall_ns);
  trial.figures["peak_rss_bytes"] = static_cast<double>(run.peak_rss_bytes);
  lab::SeriesBuilder builder;
  for (const StopRecord& stop : run.stops) builder.add(stop);
  const lab::SeriesByKind series = std::move(builder).finish(run);
  add_percentiles(trial, "tts", series[lab::StopKind::kForced].ttsp.all);
  add_percentiles(trial, "pause", series[lab::StopKind::kForced].pause.all);
  add_percentiles(trial, "cycle_stw", series[lab::StopKind::kHeap].cycle_pause);
  return trial;
}

Trial parse_line(const std::string& output) {
  Trial trial;
  const auto line = nlohmann::json::parse(output, nullptr, /*allow_exceptions=*/false);
  if (!line.is_object()) {
    trial.error = "its output is no line of JSON: " + output;
    return trial;
  }
  for (const auto& [key, value] : line.items()) {
    if (value.is_number()) trial.figures[key] = value.get<double>();
    if (key == "runtime" && value.is_string()) trial.runtime = value.get<std::string>();
  }
  return trial;
}

double unit_of(std::string_view key) {
  if (key.ends_with("_us")) return 1e3;
  if (key.ends_with("_ms")) return 1e6;
  return key.ends_with("_mib") ? 1 << 20 : 1;
}

}  // namespace

Trial run_trial(const Command& command, const GoBinaries& go, int seed) {
  const lab::File results = lab::scratch_file();
  lab::Command process{.arguments = command_line(command, go, seed),
                       .reply = results.get(),
                       .time_limit = command.patience};
  for (const std::string& word : lab::split(command.arguments, ' ')) {
    process.arguments.push_back(word);
  }
  const lab::Exit exit = lab::run_process(process);
  Trial trial;
  if (exit.timed_out) {
    trial.hung = true;
  } else if (!exit.succeeded()) {
    trial.error = exit.describe() + ": " + exit.output;
  } else if (command.program == Program::kStwlab) {
    std::rewind(results.get());
    lab::read_results(results.get(), "stwlab's results",
                      {.on_run = [&](lab::RunRecord&& run) { trial = summarise(run); }});
  } else {
    trial = parse_line(exit.output);
  }
  return trial;
}

double figure(const Trial& trial, const Measure& measure) {
  if (trial.hung) return kHang;
  const auto found = trial.figures.find(measure.key);
  if (found == trial.figures.end()) return std::nan("");
  return found->second * unit_of(measure.key) * measure.scale;
}

bool is_size(const Measure& measure) {
  return measure.key.ends_with("_bytes") || measure.key.ends_with("_mib");
}

std::string name_of(Program program) {
  switch (program) {
    case Program::kStwlab:
    case Program::kTwin: return "stwlab";
    case Program::kGo126: return "Go 1.26";
    case Program::kGo126NoSignals: return "Go 1.26, signals off";
    case Program::kGo113: return "Go 1.13";
    case Program::kBoehm: return "stock Boehm";
  }
  return {};
}

}  // namespace stw::bench
