#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "lab/commands/commands.h"
#include "lab/measure/machine.h"
#include "lab/output/summary.h"
#include "lab/plan/compile.h"
#include "lab/support/process.h"

namespace stw::lab {
namespace {

struct Check {
  std::string name;
  bool fine;
  std::string finding;
  std::string remedy;
};

struct Watch {
  Stalls stalls;
  double steal = 0;
};

// Every usable CPU is kept busy, as a run would keep it.
Watch watch_every_cpu() {
  std::vector<Stalls> each(usable_cpus());
  const CpuTimes before = cpu_times();
  parallel_for(each.size(),
               [&](std::size_t i) { each[i] = watch_for_stalls(std::chrono::seconds(2)); });
  Watch watch;
  for (const Stalls& stalls : each) {
    watch.stalls.count += stalls.count;
    watch.stalls.total_ns += stalls.total_ns;
    watch.stalls.watched_ns += stalls.watched_ns;
    watch.stalls.worst_ns = std::max(watch.stalls.worst_ns, stalls.worst_ns);
  }
  const CpuTimes after = cpu_times();
  watch.steal = static_cast<double>(after.steal_ns - before.steal_ns) /
                std::max(1.0, static_cast<double>(after.total_ns - before.total_ns));
  return watch;
}

Check check_stalls(const Stalls& stalls) {
  const auto watched_ns = static_cast<double>(stalls.watched_ns);
  const double lost = static_cast<double>(stalls.total_ns) / watched_ns;
  return {
      "stalls", stalls.worst_ns < 1'000'000 && lost < 0.01,
      fmt::format("a busy thread loses its CPU for over {}us {:.0f} times a second: {} of its "
                  "time, and {} at worst",
                  Stalls::kShortest.count(), static_cast<double>(stalls.count) / watched_ns * 1e9,
                  format_percent(lost), format_duration(static_cast<double>(stalls.worst_ns))),
      "Tails this long may be the machine's. Close other programs, or set CPUs aside "
      "(isolcpus, taskset) and use --pin."};
}

Check check_frequency(const Values& context) {
  const auto governor = value_of<std::string>(context, "governor");
  const auto boost = value_of<std::string>(context, "boost");
  if (governor.empty()) {
    return {"frequency scaling", !value_of<bool>(context, "virtual"), "not visible from here",
            "The host may change the clock speed. Trust ratios between interleaved runs."};
  }
  return {"frequency scaling", governor == "performance" && boost != "on",
          fmt::format("governor {}, boost {}", governor, boost.empty() ? "unknown" : boost),
          "Run `cpupower frequency-set -g performance`, and turn boost off under "
          "/sys/devices/system/cpu."};
}

Check check_program(const std::string& name, const std::string& program, const char* remedy) {
  const Exit exit = run_process({{program, "--version"}});
  return {name, exit.succeeded(), split(exit.output, '\n').front(), remedy};
}

std::vector<Check> run_checks(const Values& context) {
  const Watch watch = watch_every_cpu();
  const auto quota = value_of<double>(context, "cpu_quota");
  const auto load = value_of<double>(context, "load_average");
  const auto clock_ns = value_of<double>(context, "clock_ns");
  const bool smt = value_of<bool>(context, "smt");
  return {
      {"CPUs", usable_cpus() >= 2, fmt::format("{} usable", usable_cpus()),
       "A stop needs one CPU for the requester and one for the load. With fewer, it measures the "
       "OS's scheduler."},
      {"CPU quota", quota == 0, quota == 0 ? "none" : fmt::format("{:.2f} CPUs", quota),
       "A spent quota freezes every thread until the next period. Give the container whole CPUs "
       "instead (--cpuset-cpus)."},
      {"steal time", watch.steal < 0.01,
       fmt::format("{} now, {}% since boot", format_percent(watch.steal),
                   value_of<double>(context, "steal_percent")),
       "The hypervisor gives these CPUs to others. Use dedicated CPUs or bare metal."},
      check_frequency(context),
      {"hyperthreads", !smt, smt ? "on" : "off",
       "Two Ps may share a core. Choose one CPU of each core with taskset."},
      {"load", load < 0.25 * usable_cpus(), fmt::format("{:.2f} over the last minute", load),
       "Other work competes for the CPUs. Stop it, or wait."},
      {"clock", clock_ns < 100,
       fmt::format("{}, {} a reading", value_of<std::string>(context, "clocksource"),
                   format_duration(clock_ns)),
       "Each figure includes a reading. Use the tsc clock source."},
      check_stalls(watch.stalls),
      check_program("compiler", compiler_path(), "Your own workloads need it. Install it again."),
      check_program("gnuplot", "gnuplot", "`stwlab report` needs it. Install gnuplot-nox."),
  };
}

}  // namespace

int doctor_command() {
  const Values context = describe_machine();
  put(stdout, machine_summary(context) + "\n\n");
  std::fflush(stdout);
  std::size_t warnings = 0;
  for (const Check& check : run_checks(context)) {
    put(stdout,
        fmt::format("{:<4}  {:<17}  {}\n", check.fine ? "ok" : "warn", check.name, check.finding));
    if (check.fine) continue;
    put(stdout, fmt::format("{:25}{}\n", "", check.remedy));
    ++warnings;
  }
  put(stdout, warnings == 0 ? "\nThis machine is fit to measure on.\n"
                            : "\n" + count_of(warnings, "warning") +
                                  ". Medians bear such noise far better than tails do.\n");
  return kMeasured;
}

}  // namespace stw::lab
