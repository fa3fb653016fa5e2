#include "lab/measure/machine.h"

#include <fmt/chrono.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "lab/support/files.h"
#include "lab/support/text.h"

namespace stw::lab {
namespace {

std::string system_text(const char* path) {
  return std::string(trim(read_file(path).value_or("")));
}

std::string cpu_field(const Strings& cpuinfo, std::string_view name) {
  for (const std::string& line : cpuinfo) {
    if (line.starts_with(name)) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "";
}

std::string boost_state() {
  const std::string boost = system_text("/sys/devices/system/cpu/cpufreq/boost");
  const std::string no_turbo = system_text("/sys/devices/system/cpu/intel_pstate/no_turbo");
  if (boost.empty() && no_turbo.empty()) return "";
  return boost == "1" || no_turbo == "0" ? "on" : "off";
}

}  // namespace

Stalls watch_for_stalls(std::chrono::nanoseconds period) {
  using Clock = std::chrono::steady_clock;
  Stalls stalls;
  std::int64_t readings = 0;
  const Clock::time_point start = Clock::now();
  Clock::time_point last = start;
  for (; last - start < period; ++readings) {
    const Clock::time_point now = Clock::now();
    const std::chrono::nanoseconds gap = now - std::exchange(last, now);
    if (gap < Stalls::kShortest) continue;
    ++stalls.count;
    stalls.total_ns += gap.count();
    stalls.worst_ns = std::max(stalls.worst_ns, gap.count());
  }
  stalls.watched_ns = (last - start).count();
  stalls.clock_ns = static_cast<double>(stalls.watched_ns - stalls.total_ns) /
                    static_cast<double>(std::max<std::int64_t>(readings - stalls.count, 1));
  return stalls;
}

CpuTimes cpu_times() {
  // The line is "cpu", then user, nice, system, idle, iowait, irq, softirq and steal.
  std::string stat = system_text("/proc/stat");
  const std::int64_t tick_ns = 1'000'000'000 / sysconf(_SC_CLK_TCK);
  CpuTimes times;
  char* next = stat.data() + std::min<std::size_t>(3, stat.size());
  for (int field = 0; field < 8; ++field) {
    times.steal_ns = std::strtoll(next, &next, 10) * tick_ns;
    times.total_ns += times.steal_ns;
  }
  return times;
}

Values describe_machine(std::chrono::milliseconds noise_period) {
  utsname system{};
  uname(&system);
  double load = 0;
  getloadavg(&load, 1);
  const Strings cpuinfo = split(system_text("/proc/cpuinfo"), '\n');
  const Stalls stalls = watch_for_stalls(noise_period);
  const CpuTimes times = cpu_times();
  const double steal =
      static_cast<double>(times.steal_ns) / std::max(1.0, static_cast<double>(times.total_ns));
  return {
      {"version", std::string(STWLAB_VERSION)},
      {"compiler", std::string("GCC " __VERSION__)},
      {"kernel", fmt::format("{} {}", system.sysname, system.release)},
      {"cpu", cpu_field(cpuinfo, "model name")},
      // Tells machines apart without publishing their names.
      {"machine", hash_text(system.nodename).substr(0, 6)},
      {"date", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
      {"usable_cpus", std::int64_t{usable_cpus()}},
      {"usable_memory_bytes", static_cast<std::int64_t>(usable_memory())},
      {"cpu_quota", cpu_quota()},
      {"virtual", contains(split(cpu_field(cpuinfo, "flags"), ' '), "hypervisor")},
      {"smt", system_text("/sys/devices/system/cpu/smt/active") == "1"},
      {"governor", system_text("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")},
      {"boost", boost_state()},
      {"clocksource",
       system_text("/sys/devices/system/clocksource/clocksource0/current_clocksource")},
      {"clock_ns", std::round(stalls.clock_ns)},
      {"worst_stall_ns", stalls.worst_ns},
      {"steal_percent", std::round(steal * 1e4) / 100},
      {"load_average", std::round(load * 100) / 100},
  };
}

}  // namespace stw::lab
