// Running the runtime inside a program that has its own main.
#pragma once

#include <stwlab/result.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace stw {

// For Config::watch: until the program has finished.
inline constexpr std::chrono::nanoseconds kToTheEnd = std::chrono::nanoseconds::max();

struct Config {
  std::string preempt = "adaptive";
  std::string gc = "boehm";
  int procs = 0;  // 0: default_procs()
  bool pin = false;
  std::uint64_t seed = 1;

  // With either of these two, the function given to run() only sets up: measuring starts when it
  // returns, and lasts until the requests are made or every goroutine has finished.
  long stops = 0;  // requests for a forced stop
  bool wait_for_goroutines = false;

  // How much of the program's time the requests are spread over. Give at most one of these two.
  // With neither it is 2 s, and more if the program needs it.
  std::chrono::nanoseconds watch{0};
  std::chrono::nanoseconds gap{0};  // twice the mean time between two requests
  bool endless = false;             // spares the dense early stops that a short program needs

  std::chrono::nanoseconds deadline = std::chrono::seconds(1);
  std::chrono::nanoseconds duration = std::chrono::nanoseconds::max();
  // Unless it is 0, a workload that is endless or counts its progress is ended after this long.
  std::chrono::nanoseconds count_for{0};
  int held_up_after = 0;  // time-outs in a row that end the run; 0: none do

  std::chrono::nanoseconds time_slice = std::chrono::milliseconds(10);
  std::chrono::nanoseconds sysmon_period = std::chrono::microseconds(20);
  std::chrono::nanoseconds retry_period = std::chrono::microseconds(100);
  std::uint64_t stack_size = std::uint64_t{8} << 20;

  std::uint64_t heap_limit = 0;  // 0: a quarter of usable memory
  double heap_growth = 2;        // collect when the heap is this many times what was live

  bool trace = false;
  bool verify_heap = false;  // mark again with the world stopped and compare; poison freed memory
  bool torture = false;      // seeded delays in every protocol, and preemption at every chance
};

// A deadlock, an uncaught exception, a stack overflow or stw::fail ended the run.
class RunFailed : public std::runtime_error {
 public:
  explicit RunFailed(Result result)
      : std::runtime_error(result.error), result_(std::make_shared<Result>(std::move(result))) {}

  // All that was measured before the failure.
  Result& result() const { return *result_; }

 private:
  std::shared_ptr<Result> result_;
};

// Runs `main` as the first goroutine, and returns with any leftover goroutines frozen. A process
// can do so once. Throws std::invalid_argument for a bad Config, and RunFailed.
Result run(const Config& config, const std::function<void()>& main);

// Throws std::invalid_argument, with one line that says what run() would refuse in `config`.
void validate(const Config& config);

struct PolicyInfo {
  std::string name;
  std::string instrumentation;  // how to compile the program; see also can_run()
  std::string models;
  std::string description;
  Reach reach = Reach::kFunctionEntries;
};

struct CollectorInfo {
  std::string name;
  std::string description;
};

std::vector<PolicyInfo> policies();
std::vector<CollectorInfo> collectors();

// Both heed cgroup limits; the first heeds the affinity mask too.
int usable_cpus();
std::uint64_t usable_memory();
// The cgroup's CPU quota, in CPUs, or 0 if there is none.
double cpu_quota();
int default_procs();

// "optimised", or else what makes this build of the runtime slower, such as "checked".
std::string build_flavour();

inline constexpr long kMaxStops = 10'000'000;

}  // namespace stw
