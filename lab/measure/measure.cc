#include "lab/measure/measure.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/runner/request.h"
#include "lab/analysis/cost.h"
#include "lab/measure/guard_cost.h"
#include "lab/measure/machine.h"
#include "lab/measure/progress.h"
#include "lab/program/launch.h"
#include "lab/support/process.h"

namespace stw::lab {
namespace {

// Set-up may take as long as the run, and the last stop its whole deadline.
std::chrono::nanoseconds time_limit(const RunRecord& request) {
  const Config config = config_for(request);
  return 2 * config.duration + 3 * config.deadline + std::chrono::seconds(10);
}

Outcome outcome_of_loss(const Exit& exit) {
  return exit.timed_out ? Outcome::kHung : Outcome::kCrashed;
}

std::string describe_lost_run(const RunRecord& run, const Exit& exit) {
  std::string text = "the process " + exit.describe();
  if (exit.timed_out) {
    text += fmt::format(", and was killed after {} (raise the duration if set-up is slow)",
                        format_duration(static_cast<double>(time_limit(run).count())));
  } else if (exit.succeeded()) {
    text += " before the run was over";
  }
  return text + exit.last_words();
}

std::optional<std::int64_t> measure_idle_floor() {
  if (!contains(built_in_names(), "idle")) return std::nullopt;
  Experiment experiment;
  experiment.workloads = {{"idle", ""}};
  for (const auto& [name, text] : {std::pair{"preempt", "prologue"},
                                   {"gc", "none"},
                                   {"stops", "51"},
                                   {"gap", "100us"},
                                   {"duration", "1s"}}) {
    add_option(experiment, option_named(name), {text, ""});
  }
  const Plan plan = make_plan(experiment);
  std::vector<StopRecord> stops = measure_one(plan.jobs().front(), nullptr).stops;
  if (stops.empty()) return std::nullopt;
  std::sort(stops.begin(), stops.end(),
            [](const StopRecord& a, const StopRecord& b) { return a.ttsp_ns < b.ttsp_ns; });
  return stops[stops.size() / 2].ttsp_ns;
}

Exit run_runner(const PlannedCell& cell, std::FILE* request, std::FILE* reply,
                const std::function<void(std::string_view)>& on_output) {
  Strings arguments{support_directory() / "runner", "measure", cell.declared.name};
  for (const OwnFile& file : cell.own_files) arguments.push_back(file.module.path);
  arguments.push_back(cell.module.path);
  return run_process({.arguments = arguments,
                      .input = request,
                      .reply = reply,
                      .time_limit = time_limit(cell.request),
                      .on_output = on_output});
}

using LinesByFile = std::map<std::string, std::set<int>>;

std::vector<SourceLine> read_lines(const LinesByFile& wanted, const fs::path& directory) {
  std::vector<SourceLine> found;
  for (const auto& [file, numbers] : wanted) {
    const Strings lines = split(read_file(directory / file).value_or(""), '\n');
    for (const int number : numbers) {
      if (std::cmp_greater(number, lines.size())) break;
      found.push_back({file, number, shorten(trim(lines[number - 1]), 200)});
    }
  }
  return found;
}

// The cells and loads that a timed run has shown to give no time. More runs of them would only
// wait out their durations.
class Untimeable {
 public:
  void note(const RunRecord& request, const RunRecord& run) {
    if (!run.placement || is_fault(run.outcome) || time_for_work(run)) return;
    const Identity identity = identity_of(request);
    found_.insert(run.preempt == kBaseline ? load_of(identity) : identity);
  }

  bool includes(const RunRecord& request) const {
    if (!request.placement) return false;
    const Identity identity = identity_of(request);
    return found_.contains(identity) || found_.contains(load_of(identity));
  }

 private:
  std::set<Identity> found_;
};

}  // namespace

void quote_source_lines(RunRecord& run, const fs::path& directory) {
  LinesByFile places;
  LinesByFile frames;
  for (const auto* stops : {&run.warmup_stops, &run.stops}) {
    for (const StopRecord& stop : *stops) {
      if (!stop.holdout) continue;
      for (const Spell& spell : stop.holdout->spells) {
        if (spell.line > 0) places[spell.file].insert(spell.line);
      }
      for (const Frame& frame : stop.holdout->stack) {
        if (frame.line > 0) frames[frame.file].insert(frame.line);
      }
    }
  }
  for (const auto& [file, numbers] : places) {
    for (const int number : numbers) frames[file].erase(number);
  }
  run.source_lines = read_lines(places, directory);
  run.stack_lines = read_lines(frames, directory);
}

RunRecord measure_one(const Job& job, const std::function<void(std::string_view)>& on_output,
                      ProgramStreams* streams) {
  RunRecord run = job.cell->request;
  run.seed = job.seed;
  run.id = job.id;

  for (const OwnFile& file : job.cell->own_files) {
    if (file.loading.failure) {
      run.outcome = outcome_of_loss(*file.loading.failure);
      run.error = describe_lost_loading(file);
      return run;
    }
  }

  const File request = scratch_file();
  const File reply = scratch_file();
  ResultWriter writer(request.get(), {});
  writer.add(run);
  writer.finish();
  std::rewind(request.get());

  const CpuTimes before = cpu_times();
  const auto start = std::chrono::steady_clock::now();
  const Exit exit =
      run.program ? run_program(*job.cell, request.get(), reply.get(), *streams, time_limit(run))
                  : run_runner(*job.cell, request.get(), reply.get(), on_output);
  run.wall_ns = (std::chrono::steady_clock::now() - start).count();
  const std::int64_t steal_ns = cpu_times().steal_ns - before.steal_ns;

  const bool has_replied = (run.program || exit.succeeded()) && rewind_if_written(reply.get());
  if (has_replied) {
    try {
      read_results(reply.get(), "its record", {[&](RunRecord&& read) { run = std::move(read); }});
    } catch (const BadInput& error) {
      run.outcome = Outcome::kCrashed;
      run.error = error.what();
    }
  } else {
    run.outcome = outcome_of_loss(exit);
    run.error = describe_lost_run(run, exit);
  }
  if (run.program) judge_ending(*job.cell, exit, has_replied, run);
  run.steal_ns = std::max<std::int64_t>(steal_ns, 0) / sysconf(_SC_NPROCESSORS_ONLN);
  quote_source_lines(run, job.cell->source.directory);
  for (const ParamInfo& param : job.cell->declared.params) run.param_help[param.name] = param.help;
  return run;
}

Values measure_context() {
  Values context = describe_machine();
  if (const auto floor = measure_idle_floor()) context["idle_floor_ns"] = *floor;
  if (const auto cost = measure_guard_cost()) context["guard_ns"] = std::round(*cost * 10) / 10;
  return context;
}

void measure(const std::vector<Job>& jobs, const Values& context, bool announce, int program_output,
             const std::function<void(RunRecord&&)>& on_run) {
  Progress progress(jobs, announce);
  ProgramStreams streams(program_output, jobs.size());
  Untimeable untimeable;
  for (const Job& job : jobs) {
    if (untimeable.includes(job.cell->request)) {
      progress.skip(job);
      continue;
    }
    progress.start(job);
    RunRecord run = measure_one(
        job,
        [&](std::string_view output) {
          progress.erase();
          put(stderr, output);
        },
        &streams);
    progress.finish(job);
    untimeable.note(job.cell->request, run);
    run.context = context;
    on_run(std::move(run));
  }
}

}  // namespace stw::lab
