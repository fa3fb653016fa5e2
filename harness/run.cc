#include <fmt/format.h>
#include <stwlab/collector.h>
#include <stwlab/run.h>

#include <algorithm>

#include "gc/heap.h"
#include "harness/config.h"
#include "harness/crash_report.h"
#include "harness/deadlock.h"
#include "harness/logs.h"
#include "harness/plain_threads.h"
#include "harness/process_status.h"
#include "harness/program_run.h"
#include "harness/requester.h"
#include "harness/usage.h"
#include "runtime/mutator/code_map.h"
#include "runtime/observe/stop_log.h"
#include "runtime/roots/guests.h"
#include "runtime/scheduler/machine.h"
#include "runtime/scheduler/program_threads.h"
#include "runtime/scheduler/stack.h"
#include "runtime/supervisor/loading.h"
#include "runtime/supervisor/supervisor.h"
#include "runtime/supervisor/sysmon.h"

namespace stw {
namespace {

constexpr std::chrono::seconds kSetUpAllowance(30);

void add_scheduler_metrics(std::map<std::string, double>& metrics) {
  for (const rt::Processor& p : rt::processors) {
    metrics["goroutines_started"] += static_cast<double>(p.spawned);
    metrics["steals"] += static_cast<double>(p.steals);
    metrics["preemptions"] += static_cast<double>(p.preemptions);
  }
  metrics["syscall_hand_offs"] = static_cast<double>(rt::syscall_hand_offs());
  metrics["threads"] = rt::machine_count();
}

// How far a run has got. Its first goroutine writes it, and may be frozen at any point.
struct Course {
  bool setting_up = false;
  rt::Time measuring_since{};
  std::size_t first_stop = 0;  // those before it in the log were made during set-up
  harness::Usage usage_before{};
  rt::Duration plain_cpu_before{};
  harness::PlainThreads plain_threads{};
  harness::Requester requester{};
};

rt::Duration time_to_measure(const Config& config) {
  const bool is_counted = config.endless || harness::counts_progress();
  return is_counted && config.count_for.count() > 0 ? std::min(config.duration, config.count_for)
                                                    : config.duration;
}

void begin_measuring(const Config& config, Course& course) {
  const rt::Region region;
  course.setting_up = false;
  course.usage_before = harness::usage_so_far();
  course.measuring_since = rt::now();
  course.first_stop = rt::logged_stops();
  rt::set_time_limit(rt::later(course.measuring_since, time_to_measure(config)));
}

void first_goroutine(const Config& config, const std::function<void()>& main, Course& course) {
  if (config.stops != 0) {
    course.plain_threads.note_runtime_threads();
    harness::warm_up();
  }
  const bool main_only_sets_up = course.setting_up;
  // A program is let go inside `main`, and may be far along by the time that this thread runs
  // again.
  if (rt::settings.program) begin_measuring(config, course);
  main();
  if (!main_only_sets_up) rt::end_run(EndedBy::kFinished);
  if (!rt::settings.program) begin_measuring(config, course);
  if (config.stops == 0) return;
  course.plain_cpu_before = course.plain_threads.cpu_time();
  course.requester.run(config);
}

// A thread that has just been woken is soon on a CPU, so a few crowded stops do not count.
bool had_too_many_threads(const Result& result, int cpus) {
  const auto is_crowded = [&](const Request& request) {
    return result.stops[request.stop].running_ps + 1 > cpus;  // the requester takes one
  };
  return 20 * std::ranges::count_if(result.requests, is_crowded) > std::ssize(result.requests);
}

void claim_process() {
  static std::atomic<bool> claimed;
  if (claimed.exchange(true))
    throw std::logic_error("stw::run can be called only once in a process");
}

Result run_with(const Config& config, const rt::Settings& settings,
                const std::function<void()>& main) {
  const std::string problem = rt::instrumentation_problem(settings.policy->traits());
  if (!problem.empty()) {
    throw std::invalid_argument(
        fmt::format("the policy '{}' cannot run: {}", config.preempt, problem));
  }
  claim_process();

  Result result;
  result.procs = settings.procs;
  result.oversubscribed = settings.procs > settings.usable_cpus;
  result.heap_limit =
      config.heap_limit == 0 ? rt::affordable_bytes(usable_memory() / 4, 8) : config.heap_limit;
  Course course{.setting_up = config.stops != 0 || config.wait_for_goroutines};
  harness::report_crashes();
  gc::start_heap(config.gc, {settings.procs, settings.usable_cpus, result.heap_limit,
                             config.heap_growth, config.verify_heap});
  if (settings.program && gc::the_collector()->needs_write_barrier()) {
    throw std::invalid_argument(fmt::format(
        "the collector '{}' marks beside the program, which only a workload of goroutines allows; "
        "choose 'boehm', 'parallel' or 'none'",
        config.gc));
  }

  course.usage_before = harness::usage_so_far();
  course.measuring_since = rt::now();
  const rt::Duration limit = course.setting_up
                                 ? std::max<rt::Duration>(config.duration, kSetUpAllowance)
                                 : config.duration;
  harness::Usage usage_at_end;
  const rt::Ending& ending = rt::supervise(
      settings, rt::later(course.measuring_since, limit),
      [&] { first_goroutine(config, main, course); },
      [&] { usage_at_end = harness::usage_so_far(); });

  // getrusage would also count the program that this process was before its exec.
  result.peak_rss_bytes = harness::status_bytes("VmHWM");
  result.outcome = ending.outcome;
  result.ended_by = ending.ended_by;
  result.error = ending.error.data();
  result.wall_ns = std::max<std::int64_t>((ending.at - course.measuring_since).count(), 0);
  harness::report_usage(course.usage_before, usage_at_end, result);
  if (config.stops != 0 && !course.setting_up && !settings.program) {
    const rt::Duration used = course.plain_threads.cpu_time() - course.plain_cpu_before;
    result.plain_thread_cpu_ns = std::max<std::int64_t>(used.count(), 0);
  }
  if (ending.deadlocked) result.error += harness::describe_sleeping_goroutines();
  if (course.setting_up && ending.ended_by == EndedBy::kDuration) {
    result.outcome = Outcome::kFailed;
    result.error =
        "the set-up function did not return; it should start goroutines and leave the work to them";
  }
  // It may have been frozen before it was next checked, and any other fault may follow from it.
  if (const rt::Goroutine* g = rt::overflowed_goroutine()) {
    result.outcome = Outcome::kFailed;
    result.error = rt::describe_overflow(*g).data();
  }
  add_scheduler_metrics(result.metrics);
  gc::add_heap_metrics(result.metrics);
  const std::size_t first_stop = course.setting_up ? rt::logged_stops() : course.first_stop;
  harness::read_logs(course.measuring_since, first_stop, result);
  course.requester.report(course.measuring_since, ending.at, first_stop, result);
  if (settings.program) result.oversubscribed = had_too_many_threads(result, settings.usable_cpus);
  if (result.outcome == Outcome::kFailed) throw RunFailed(std::move(result));
  return result;
}

}  // namespace

Result run(const Config& config, const std::function<void()>& main) {
  validate(config);
  // The runner's own frames hold nothing of the program's, and would only lengthen each pause.
  const auto caller = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  if (rt::kind_of(caller) == rt::CodeKind::kChecked) {
    rt::keep_own_frames_as_roots(__builtin_frame_address(0));
  }
  return run_with(config, harness::runtime_settings(config), main);
}

Result harness::run_program(const Config& config, const std::function<void()>& start) {
  validate(config);
  rt::Settings settings = runtime_settings(config);
  settings.program = true;
  settings.procs = rt::kMaxProgramThreads + 1;  // and the requester
  settings.pin = false;                         // the program may place its threads itself
  return run_with(config, settings, start);
}

}  // namespace stw
