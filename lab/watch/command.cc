// `stwlab watch`.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lab/commands/presenter.h"
#include "lab/measure/machine.h"
#include "lab/measure/measure.h"
#include "lab/support/process.h"
#include "lab/watch/watcher.h"
#include "lab/watch/wording.h"

namespace stw::lab {
namespace {

struct Ending {
  int status = 0;  // as waitpid gives it
  watch::Reach reach = watch::Reach::kNothing;
  bool was_interrupted = false;
};

RunRecord describe_run_of(const Strings& command) {
  RunRecord run;
  run.workload = fs::path(command.front()).filename();
  run.preempt = kWatchPolicy;
  run.gc = "boehm";
  // Threads come and go, and runs that are to be compared must agree on this.
  run.procs = std::min(usable_cpus(), kMaxProcs);
  run.build = build_flavour();
  run.settings["command"] = join(command, " ");
  // Boehm takes its settings from these, and runs that differ in them must not be pooled.
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string text = *variable;
    const std::size_t equals = text.find('=');
    if (text.starts_with("GC_") && equals != std::string::npos) {
      run.settings[text.substr(0, equals)] = text.substr(equals + 1);
    }
  }
  return run;
}

Ending watch_once(const Strings& command, const HeldSignals& signals, RunRecord& run) {
  const CpuTimes before = cpu_times();
  Watcher watcher(run);
  Program program(command, watcher.variables(), signals);
  watcher.follow(program);

  const watch::Channel& channel = watcher.channel();
  const unsigned version = channel.libgc_version;
  run.settings["libgc"] =
      fmt::format("{}.{}.{}", version >> 16, version >> 8 & 0xff, version & 0xff);
  if (channel.missed_stops > 0)
    run.metrics[kMissedStops] = static_cast<double>(channel.missed_stops);
  if (channel.other_processes > 0) run.metrics[kOtherProcesses] = channel.other_processes;
  run.cpu_ns = program.cpu_time().count();
  run.peak_rss_bytes = program.peak_rss_bytes();
  run.steal_ns = std::max<std::int64_t>(cpu_times().steal_ns - before.steal_ns, 0) /
                 sysconf(_SC_NPROCESSORS_ONLN);
  // However the program ends, its stops were real. As a fault, they would count in no figure.
  const int status = *program.status();
  if (status != 0) run.error = Exit{status, false, ""}.describe();
  if (!run.stops.empty() && run.stops.back().timed_out) run.outcome = Outcome::kHeldUp;
  quote_source_lines(run, fs::current_path());
  return {status, channel.reach, program.was_interrupted()};
}

int end_as(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  // A core of ours would overwrite the program's.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  throw Interrupted{WTERMSIG(status)};
}

}  // namespace

int watch_command(const Strings& command, std::int64_t runs, Outputs outputs) {
  outputs.tables_on_stderr = true;
  Presenter presenter(outputs, {command.begin(), command.end()});
  // This delays the program, and the usual period would be half of all that watching costs it.
  const Values context = describe_machine(std::chrono::milliseconds(1));
  presenter.begin(context, {});

  const HeldSignals signals;
  Dataset dataset;
  const auto finish = [&] {
    // With no run, files of the same names stay as they were.
    if (dataset.machines().empty()) return;
    dataset.sort();
    presenter.finish(dataset);
  };
  Ending ending;
  try {
    for (std::int64_t done = 0; done < runs && ending.status == 0 && !ending.was_interrupted;
         ++done) {
      RunRecord run = describe_run_of(command);
      run.context = context;
      ending = watch_once(command, signals, run);
      if (ending.reach != watch::Reach::kRecording) {
        const std::string why = "nothing was watched: " + why_not_watched(ending.reach);
        if (ending.status == 0) throw BadInput(why);
        put(stderr, "stwlab: " + why + "\n");
        break;
      }
      presenter.add(run);
      dataset.add(std::move(run));
    }
  } catch (...) {
    finish();
    throw;
  }
  finish();
  return end_as(ending.status);
}

}  // namespace stw::lab
