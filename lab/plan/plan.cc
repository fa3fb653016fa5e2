#include "lab/plan/plan.h"

#include <algorithm>
#include <random>
#include <span>

#include "harness/runner/request.h"
#include "lab/plan/matrix.h"
#include "lab/plan/timing.h"
#include "lab/program/programs.h"
#include "lab/support/process.h"

namespace stw::lab {
namespace {

// A source, compiled in each way that the experiment needs.
struct Compiled {
  Source source;
  std::vector<Module> modules = {};
  std::vector<WorkloadInfo> workloads = {};
};

class Planner {
 public:
  Planner(const Experiment& experiment, bool trace)
      : experiment_(experiment),
        choices_(choices_of(experiment)),
        runtimes_(runtime_matrix(experiment, choices_)) {
    plan_.runs = single_count(experiment, "runs", experiment.default_runs);
    plan_.seed = single_count(experiment, "seed", 1);
    check_size(runtimes_.size() * experiment.workloads.size());
    for (RunRecord& runtime : runtimes_) {
      runtime.settings["trace"] = trace;
      runtime.runtime_hash = runtime_hash();
      runtime.build = build_flavour();
      validate_request(runtime);
      const Build build = build_for(runtime);
      if (build_index(build) == builds_.size()) builds_.push_back(build);
    }
  }

  Plan plan() {
    const bool is_timed = wants_timing(experiment_);
    find_sources();
    check_program_options(experiment_, has_program());
    compile_sources();
    check_param_names();
    for (const Compiled& compiled : sources_) {
      for (const WorkloadInfo& workload : compiled.workloads) {
        if (compiled.source.is_program()) {
          add_program_cells(compiled, workload);
        } else {
          add_cells(compiled, workload);
        }
      }
    }
    if (is_timed) plan_.timed = timed_rounds(experiment_, plan_);
    return std::move(plan_);
  }

 private:
  Build build_for(const RunRecord& run) const {
    Build build;
    build.instrumentation = choices_.policy_of(run).instrumentation;
    if (build.instrumentation != "entry" && build.instrumentation != "patch") {
      build.poll_spacing = spacing_text(run.settings.at("poll_spacing"));
    }
    build.cxxflags = value_of<std::string>(run.settings, "cxxflags");
    build.ldflags = value_of<std::string>(run.settings, "ldflags");
    return build;
  }

  std::vector<OwnFile> own_files_for(const RunRecord& run) const {
    std::vector<OwnFile> files;
    for (const Choice* choice : {&choices_.policy_of(run), &choices_.collector_of(run)}) {
      if (choice->own) files.push_back(*choice->own);
    }
    return files;
  }

  std::size_t build_index(const Build& build) const {
    return std::find(builds_.begin(), builds_.end(), build) - builds_.begin();
  }

  void check_size(std::size_t cells) const {
    check_cell_count(experiment_, cells);
    check_run_count(experiment_, cells * plan_.runs);
  }

  void validate_request(const RunRecord& request) const {
    if (request.procs == 1 && value_of<std::int64_t>(request.settings, "stops") > 0) {
      const Words& procs = experiment_.options.at("procs");
      throw BadInput(procs.front().where +
                     ": forced stops need at least 2 Ps, one of them for the requester; on 1 P, "
                     "set stops to 0 and measure those that the heap asks for");
    }
    // This process never loads the user's files, so built-in names stand in for theirs.
    Config config = config_for(request);
    if (request.preempt_source) config.preempt = Config{}.preempt;
    if (request.gc_source) config.gc = Config{}.gc;
    try {
      validate(config);
    } catch (const std::invalid_argument& error) {
      reject(experiment_, error.what());
    }
  }

  void find_sources() {
    std::vector<Source> named = experiment_.shipped_workloads;
    for (const Word& workload : experiment_.workloads) {
      named.push_back(find_source(workload, experiment_.directory));
    }
    if (experiment_.executable) named.push_back(find_executable(experiment_));
    Strings seen;
    for (const Source& source : named) {
      const std::string path = fs::weakly_canonical(source.directory / source.file);
      if (!contains(seen, path)) sources_.push_back({source, std::vector<Module>(builds_.size())});
      seen.push_back(path);
    }
  }

  bool has_program() const {
    return std::ranges::any_of(sources_,
                               [](const Compiled& each) { return each.source.is_program(); });
  }

  void compile_sources() {
    parallel_for(sources_.size() * builds_.size(), [&](std::size_t index) {
      Compiled& compiled = sources_[index / builds_.size()];
      const std::size_t build = index % builds_.size();
      compiled.modules[build] = module_for(compiled.source, builds_[build]);
    });
    for (Compiled& compiled : sources_) {
      Strings warnings;
      for (const Module& module : compiled.modules) add_once(warnings, module.warnings);
      put(stderr, join(warnings, ""));
      compiled.workloads = declarations_of(compiled.source, compiled.modules.front());
      for (const WorkloadInfo& workload : compiled.workloads) {
        ++name_uses_[short_name(compiled, workload)];
      }
    }
  }

  void check_param_names() const {
    Strings declared;
    for (const Compiled& compiled : sources_) {
      for (const WorkloadInfo& workload : compiled.workloads) {
        for (const ParamInfo& param : workload.params) add_once(declared, param.name);
      }
    }
    for (const auto& [name, words] : experiment_.params) {
      if (!contains(declared, name)) reject_unknown(words[0].where, "parameter", name, declared);
    }
  }

  static std::string short_name(const Compiled& compiled, const WorkloadInfo& workload) {
    return compiled.source.built_in.empty() ? workload.name : compiled.source.built_in;
  }

  void add_cells(const Compiled& compiled, const WorkloadInfo& workload) {
    const std::vector<Values> all_params = param_matrix(experiment_, workload);
    check_size(plan_.cells.size() + all_params.size() * runtimes_.size());
    for (const Values& params : all_params) {
      for (RunRecord request : runtimes_) {
        request.params = params;
        add_cell(compiled, workload, request);
      }
    }
  }

  void add_program_cells(const Compiled& compiled, const WorkloadInfo& program) {
    const std::vector<Strings> all_arguments = argument_lists(experiment_);
    check_size(plan_.cells.size() + all_arguments.size() * runtimes_.size());
    const std::vector<RunRecord> runtimes =
        runtimes_for_program(experiment_, compiled.source, choices_, runtimes_);
    for (const Strings& arguments : all_arguments) {
      for (RunRecord request : runtimes) {
        describe_program(request, compiled.source, arguments);
        add_cell(compiled, program, request).arguments = arguments;
      }
    }
  }

  PlannedCell& add_cell(const Compiled& compiled, const WorkloadInfo& workload, RunRecord request) {
    const Build build = build_for(request);
    const Module& module = compiled.modules[build_index(build)];
    request.workload = short_name(compiled, workload);
    if (name_uses_[request.workload] > 1 && compiled.source.built_in.empty()) {
      request.workload = compiled.source.file.string() + ":" + request.workload;
    }
    request.source_hash = module.source_hash;
    complete(request, workload);
    validate_request(request);
    const Reach reach = choices_.policy_of(request).reach.value_or(Reach::kRuntimeCalls);
    plan_.cells.push_back(
        {request, compiled.source, build, module, workload, reach, own_files_for(request)});
    return plan_.cells.back();
  }

  static void complete(RunRecord& request, const WorkloadInfo& workload) {
    request.endless = workload.endless;
    request.settings.try_emplace("stops", workload.stops);
    const int requesters = value_of<std::int64_t>(request.settings, "stops") > 0 ? 1 : 0;
    for (const ParamInfo& param : workload.params) {
      const std::int64_t free_ps = request.procs - requesters;
      if (request.params.try_emplace(param.name, free_ps).second) {
        request.derived_params.push_back(param.name);
      }
    }
    const auto is_unset = [&](const char* key) {
      return request.settings.at(key) == Value(std::int64_t{0});
    };
    for (const char* key : {"gap_ns", "watch_ns", "heap_limit_bytes", "poll_spacing"}) {
      if (is_unset(key)) request.derived_settings.emplace_back(key);
    }
    // A program, or a workload that declares no forced stops, is watched to its end.
    const bool finishes = workload.stops == 0 || request.program;
    if (finishes && requesters > 0 && is_unset("gap_ns") && is_unset("watch_ns")) {
      request.settings["watch_ns"] = std::string(kWatchToTheEnd);
    }
  }

  const Experiment& experiment_;
  const Choices choices_;
  std::vector<RunRecord> runtimes_;
  std::vector<Build> builds_;
  std::vector<Compiled> sources_;
  std::map<std::string, int> name_uses_;
  Plan plan_;
};

// All that decides what a run measures, the runtime itself included.
std::string cell_text(const RunRecord& run) {
  Strings parts{run.workload, run.source_hash,           run.preempt,
                run.gc,       std::to_string(run.procs), run.runtime_hash};
  if (run.preempt_source) parts.push_back("preempt@" + run.preempt_source->hash);
  if (run.gc_source) parts.push_back("gc@" + run.gc_source->hash);
  if (run.placement) parts.push_back("timed:" + format_value(run.settings.at("cost_time_ns")));
  for (const auto& [key, value] : run.params) parts.push_back(key + "=" + format_value(value));
  for (const Option& option : options()) {
    const auto setting = run.settings.find(option.setting);
    if (setting == run.settings.end()) continue;
    parts.push_back(option.setting + ":" + format_value(setting->second));
  }
  return join(parts, std::string_view("\0", 1));
}

}  // namespace

bool Plan::has_program() const {
  return std::ranges::any_of(cells, [](const PlannedCell& cell) { return cell.request.program; });
}

std::vector<Job> Plan::jobs() const {
  std::vector<Job> all;
  std::mt19937_64 random(seed);
  const auto add_shuffled = [&](std::span<const PlannedCell> group, std::uint64_t run_seed) {
    const std::size_t first = all.size();
    for (const PlannedCell& cell : group) {
      all.push_back(
          {&cell, run_seed, hash_text(fmt::format("{} {}", run_seed, cell_text(cell.request)))});
      // Shards must agree on the order, and std::shuffle's may differ between libraries.
      std::swap(all.back(), all[first + random() % (all.size() - first)]);
    }
  };
  for (std::int64_t round = 0; round < std::max(runs, std::ssize(timed)); ++round) {
    if (round < runs) add_shuffled(cells, seed + round);
    if (round >= std::ssize(timed)) continue;
    for (const std::span<const PlannedCell> load : timed[round]) {
      // At first the baseline goes ahead, so that a load which cannot be timed takes only one run.
      const std::size_t ahead = round == 0 ? 1 : 0;
      add_shuffled(load.first(ahead), seed + round);
      add_shuffled(load.subspan(ahead), seed + round);
    }
  }
  return all;
}

Plan make_plan(const Experiment& experiment, bool trace) {
  return Planner(experiment, trace).plan();
}

}  // namespace stw::lab
