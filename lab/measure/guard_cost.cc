#include "lab/measure/guard_cost.h"

#include <sched.h>
#include <stwlab/run.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <span>
#include <thread>
#include <vector>

#include "lab/analysis/statistics.h"

namespace stw::lab {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kThreads = 64;
constexpr int kRounds = 100;
constexpr std::chrono::milliseconds kPatience(20);

// Each stands for one thread. They lie too far apart for a prefetcher to follow, as real ones do.
struct Asked {
  alignas(128) std::atomic<int> guard;
  alignas(128) std::atomic<int> status;
  std::array<char, 4096> rest;
};

// Two threads take turns at the words. In every other round, only the first thread's are used.
class Probe {
 public:
  void answer() {
    for (int round = 0; round < kRounds && await(2 * round); ++round) {
      for (Asked& each : asked_in(round)) {
        each.guard.store(0, std::memory_order_relaxed);
        each.status.store(round, std::memory_order_relaxed);
      }
      turn_.store(2 * round + 1);
    }
  }

  void ask() {
    for (int round = 0; round < kRounds && await(2 * round + 1); ++round) {
      const Clock::time_point began = Clock::now();
      for (Asked& each : asked_in(round)) each.guard.store(1, std::memory_order_relaxed);
      fence_.store(round);  // A real thread answers only once its guard's store has landed.
      for (const Asked& each : asked_in(round)) static_cast<void>(each.status.load());
      times_[round % 2].add((Clock::now() - began).count());
      turn_.store(2 * round + 2);
    }
  }

  std::optional<double> cost() const {
    if (turn_.load() != 2 * kRounds) return std::nullopt;
    const double added_ns = times_[1].percentile(0.5).value - times_[0].percentile(0.5).value;
    return std::max(added_ns, 0.0) / (kThreads - 1);
  }

 private:
  std::span<Asked> asked_in(int round) { return {asked_.data(), round % 2 == 0 ? 1 : kThreads}; }

  bool await(int turn) const {
    while (turn_.load() != turn) {
      if (Clock::now() > give_up_) return false;
      // Until the other thread has moved to its own CPU, it may be waiting for this one.
      if (turn <= 2) std::this_thread::yield();
    }
    return true;
  }

  std::vector<Asked> asked_ = std::vector<Asked>(kThreads);
  const Clock::time_point give_up_ = Clock::now() + kPatience;
  alignas(128) std::atomic<int> turn_{0};
  alignas(128) std::atomic<int> fence_{0};
  std::array<Distribution, 2> times_;
};

void keep_to(int cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
}

}  // namespace

std::optional<double> measure_guard_cost() {
  cpu_set_t allowed;
  if (usable_cpus() < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::nullopt;
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }

  Probe probe;
  {
    const std::jthread answering([&] {
      keep_to(cpus.back());
      probe.answer();
    });
    const std::jthread asking([&] {
      keep_to(cpus.front());
      probe.ask();
    });
  }
  return probe.cost();
}

}  // namespace stw::lab
