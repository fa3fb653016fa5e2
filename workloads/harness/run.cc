#include <fmt/format.h>
#include <stwlab/run.h>

#include "gc/heap.h"
#include "runtime/code_map.h"
#include "runtime/machine.h"
#include "runtime/policy.h"
#include "runtime/stop_log.h"
#include "runtime/supervisor.h"
#include "runtime/sysmon.h"
#include "workloads/harness/config.h"
#include "workloads/harness/deadlock.h"
#include "workloads/harness/process_status.h"
#include "workloads/harness/records.h"
#include "workloads/harness/requester.h"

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

void first_goroutine(const Config& config, const std::function<void()>& main,
                     harness::Progress& progress) {
  main();
  if (!progress.setting_up) rt::end_run(EndedBy::kFinished);
  {
    const rt::Region region;
    progress = {.measuring_since = rt::now(), .set_up_stops = rt::logged_stops()};
    rt::set_time_limit(rt::later(progress.measuring_since, config.duration));
  }
  if (config.stops != 0) harness::request_stops(config, progress);
}

void claim_process() {
  static std::atomic<bool> claimed;
  if (claimed.exchange(true))
    throw std::logic_error("stw::run can be called only once in a process");
}

}  // namespace

Result run(const Config& config, const std::function<void()>& main) {
  validate(config);
  const rt::Settings settings = harness::runtime_settings(config);
  const std::string problem =
      rt::instrumentation_problem(settings.policy->traits().instrumentation);
  if (!problem.empty()) {
    throw std::invalid_argument(
        fmt::format("the policy '{}' cannot run: {}", config.preempt, problem));
  }
  claim_process();

  Result result;
  result.procs = settings.procs;
  result.oversubscribed = settings.procs > settings.usable_cpus;
  result.heap_limit = config.heap_limit == 0 ? usable_memory() / 4 : config.heap_limit;
  gc::start_heap({config.gc, settings.procs, settings.usable_cpus, result.heap_limit,
                  config.heap_growth, config.verify_heap});

  harness::Progress progress{.setting_up = config.stops != 0 || config.wait_for_goroutines,
                             .measuring_since = rt::now()};
  const rt::Duration limit = progress.setting_up
                                 ? std::max<rt::Duration>(config.duration, kSetUpAllowance)
                                 : config.duration;
  const rt::Ending& ending = rt::supervise(settings, rt::later(progress.measuring_since, limit),
                                           [&] { first_goroutine(config, main, progress); });

  // getrusage would also count the program that this process was before its exec.
  result.peak_rss_bytes = harness::status_bytes("VmHWM");
  result.outcome = ending.outcome;
  result.ended_by = ending.ended_by;
  result.error = ending.error.data();
  result.wall_ns = std::max<std::int64_t>((ending.at - progress.measuring_since).count(), 0);
  result.gap_ns = progress.gap.count();
  if (ending.deadlocked) result.error += harness::describe_sleeping_goroutines();
  if (progress.setting_up && ending.ended_by == EndedBy::kDuration) {
    result.outcome = Outcome::kFailed;
    result.error =
        "the set-up function did not return; it should start goroutines and leave the work to them";
  }
  add_scheduler_metrics(result.metrics);
  gc::add_heap_metrics(result.metrics);
  harness::read_logs(progress, result);
  if (result.outcome == Outcome::kFailed) throw RunFailed(std::move(result));
  return result;
}

}  // namespace stw
