// What a stop costs a program after the restart. It passes through some small loops again and
// again, and compares a pass that begins just after a stop with the others.
#include <stwlab/stwlab.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "../many_loops.h"

namespace {

using stw::bench::kLoops;

constexpr std::size_t kMostSamples = 100'000;

volatile int iterations = 4;
volatile unsigned long heartbeat;

struct ShortLoop {
  template <std::size_t>
  [[gnu::noipa]] static void run() {
    for (int left = iterations; left > 0; --left) heartbeat = heartbeat + 1;
  }
};

std::vector<double> after_a_stop;
std::vector<double> undisturbed;

std::uint32_t epoch() { return __atomic_load_n(&stw::detail::stw_stop_epoch, __ATOMIC_RELAXED); }

// A pass is abandoned at a stop, so that the next one meets all the code as the stop has left it.
[[noreturn]] void time_passes(std::size_t hot_loops) {
  for (long since_stop = 0;;) {
    const std::uint32_t began_in = epoch();
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < hot_loops && epoch() == began_in; ++i)
      stw::bench::kCopiesOf<ShortLoop>[i]();
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    if (epoch() != began_in) {
      since_stop = 0;
    } else if (++since_stop; since_stop == 1 || since_stop == 10) {
      auto& samples = since_stop == 1 ? after_a_stop : undisturbed;
      if (samples.size() < kMostSamples) samples.push_back(took.count());
    }
  }
}

double median(std::vector<double>& values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

void refetching(stw::Workload& w) {
  after_a_stop.reserve(kMostSamples);
  undisturbed.reserve(kMostSamples);
  stw::go("looper", [hot = w.get<long>("hot")] { time_passes(hot); });
  w.on_finish([&w] { w.metric("extra_ns", median(after_a_stop) - median(undisturbed)); });
}

}  // namespace

STW_WORKLOAD(refetching, "Times its code just after each stop")
    .endless()
    .param("hot", 20, "How many of the 2,000 loops run", 1, kLoops);
