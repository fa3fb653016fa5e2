#include "lab/analysis/utilisation.h"

#include <algorithm>
#include <cmath>

namespace stw::lab {
namespace {

// A knot is a moment at which an outage begins or ends. Between two knots, the time lost since the
// start of the run grows linearly.
struct Knot {
  std::int64_t at_ns;
  double lost_ns;
  double slope;

  double lost_by(std::int64_t time) const {
    return lost_ns + slope * static_cast<double>(time - at_ns);
  }
};

std::vector<Knot> lost_time(const std::vector<Outage>& outages, int procs, std::int64_t wall_ns) {
  std::vector<std::pair<std::int64_t, int>> changes{{wall_ns, 0}};
  for (const Outage& outage : outages) {
    changes.emplace_back(std::clamp<std::int64_t>(outage.at_ns, 0, wall_ns), outage.ps);
    changes.emplace_back(std::clamp<std::int64_t>(outage.at_ns + outage.duration_ns, 0, wall_ns),
                         -outage.ps);
  }
  std::stable_sort(changes.begin(), changes.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });

  std::vector<Knot> knots{{0, 0, 0}};
  std::int64_t taken = 0;
  for (const auto& [at_ns, ps] : changes) {
    taken += ps;
    if (at_ns > knots.back().at_ns) knots.push_back({at_ns, knots.back().lost_by(at_ns), 0});
    knots.back().slope = std::min(1.0, static_cast<double>(taken) / procs);
  }
  return knots;
}

// The worst window starts or ends at a knot.
double most_lost(const std::vector<Knot>& knots, std::int64_t window) {
  double most = 0;
  std::size_t ahead = 0;
  std::size_t behind = 0;
  const auto lost_by = [&](std::size_t& cursor, std::int64_t time) {
    while (cursor + 1 < knots.size() && knots[cursor + 1].at_ns <= time) ++cursor;
    return knots[cursor].lost_by(time);
  };
  for (const Knot& knot : knots) {
    if (knot.at_ns + window <= knots.back().at_ns) {
      most = std::max(most, lost_by(ahead, knot.at_ns + window) - knot.lost_ns);
    }
    if (knot.at_ns >= window) {
      most = std::max(most, knot.lost_ns - lost_by(behind, knot.at_ns - window));
    }
  }
  return most;
}

}  // namespace

const std::vector<std::int64_t>& utilisation_windows() {
  static const std::vector<std::int64_t> windows = [] {
    std::vector<std::int64_t> all;
    for (int step = 18; step <= 72; ++step) all.push_back(std::llround(std::pow(10, step / 6.0)));
    return all;
  }();
  return windows;
}

std::vector<double> minimum_utilisation(const std::vector<Outage>& outages, int procs,
                                        std::int64_t wall_ns,
                                        const std::vector<std::int64_t>& windows) {
  const std::vector<Knot> knots = lost_time(outages, procs, wall_ns);
  std::vector<double> curve;
  for (const std::int64_t window : windows) {
    if (window > wall_ns) break;
    curve.push_back(std::max(0.0, 1 - most_lost(knots, window) / static_cast<double>(window)));
  }
  return curve;
}

}  // namespace stw::lab
