#include "lab/analysis/projection.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace stw::lab {
namespace {

// This leaves 200 beyond the 99th percentile, so the sample's own error is much the larger.
constexpr std::size_t kSimulatedStops = 20'000;

// How many times over the measured threads the larger machine has. It need not be a whole number.
double groups_of(const Waits& waits, int procs) {
  return static_cast<double>(procs - 1) / waits.threads;
}

double share_of(const Waits& waits, auto has_property) {
  return static_cast<double>(std::ranges::count_if(waits.requests, has_property)) /
         static_cast<double>(waits.requests.size());
}

// Each simulated stop takes one measured request whole. For each further group of threads it draws
// another, whose wait begins once the stopper has got through those before it.
Distribution simulate(const Waits& waits, const AskingCosts& costs, double groups) {
  const std::vector<SplitWait>& requests = waits.requests;
  // The same file always gives the same figures.
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const auto sending_ns = [&](const SplitWait& wait) {
    return std::min(wait.signals, std::max(wait.mutators, 1)) * costs.signal_ns.value_or(0);
  };

  Distribution stops;
  for (std::size_t stop = 0; stop < kSimulatedStops; ++stop) {
    const SplitWait& first = requests[stop * requests.size() / kSimulatedStops];
    auto last_ns = static_cast<double>(first.thread_ns);
    double tripping_ns = 0;
    double signalling_ns = sending_ns(first);
    bool timed_out = first.timed_out;
    // A fraction of a group is there in that fraction of the stops.
    for (auto left = static_cast<int>(groups - 1 + uniform()); left > 0; --left) {
      const SplitWait& next = requests[random() % requests.size()];
      tripping_ns += next.mutators * costs.guard_ns;
      const double asked_ns = tripping_ns + (next.signals > 0 ? signalling_ns : 0);
      last_ns = std::max(last_ns, asked_ns + static_cast<double>(next.thread_ns));
      signalling_ns += sending_ns(next);
      timed_out |= next.timed_out;
    }
    const double ttsp_ns = std::min(static_cast<double>(first.once_ns) + last_ns, 0x1p62);
    stops.add(std::llround(ttsp_ns), timed_out);
  }
  return stops;
}

bool leaves_cost_out(const Waits& waits, const AskingCosts& costs, double groups) {
  if (!costs.signal_ns) {
    return groups > 1 && share_of(waits, [](const SplitWait& w) { return w.signals > 0; }) > 0;
  }
  // Once a round of retries takes longer than their period, each thread is asked less often.
  const double retried = share_of(waits, [](const SplitWait& w) { return w.signals > w.mutators; });
  return (groups - 1) * waits.threads * retried * *costs.signal_ns > costs.retry_period_ns;
}

}  // namespace

Support support_of(const Waits& waits) {
  std::vector<std::pair<std::int64_t, std::size_t>> longest_first;
  longest_first.reserve(waits.requests.size());
  Support support;
  for (const SplitWait& wait : waits.requests) {
    // Requests that share a stop are neighbours.
    if (longest_first.empty() || longest_first.back().second != wait.stop) ++support.distinct_stops;
    longest_first.emplace_back(wait.thread_ns, wait.stop);
  }
  std::ranges::sort(longest_first, std::greater{});

  std::set<std::size_t> stops;
  std::size_t taken = 0;
  while (taken < longest_first.size() && stops.size() < kStopsInTail) {
    stops.insert(longest_first[taken++].second);
  }
  support.least_share = static_cast<double>(taken * kStopsInTail) /
                        static_cast<double>(longest_first.size() * stops.size());
  support.spread_ns =
      static_cast<double>(longest_first.front().first - longest_first[taken - 1].first);
  return support;
}

double tail_share(const Waits& waits, int procs, double fraction) {
  return -std::expm1(std::log(fraction) / groups_of(waits, procs));
}

Projection::Projection(const Waits& waits, const AskingCosts& costs, int procs)
    : waits_(waits),
      procs_(procs),
      support_(support_of(waits)),
      stops_(simulate(waits, costs, groups_of(waits, procs))),
      is_held_up_(share_of(waits, [](const SplitWait& wait) { return wait.timed_out; }) > 0.5),
      leaves_cost_out_(leaves_cost_out(waits, costs, groups_of(waits, procs))) {}

std::optional<Estimate> Projection::percentile(double fraction) const {
  Estimate found = stops_.percentile(fraction);
  // The margin is for rounding, where the sample is just large enough.
  const bool is_supported =
      tail_share(waits_, procs_, fraction) * (1 + 1e-9) >= support_.least_share;
  if (!is_supported && !(is_held_up_ && found.at_least)) return std::nullopt;
  found.at_least |= leaves_cost_out_;
  return found;
}

}  // namespace stw::lab
