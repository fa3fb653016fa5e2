#include "lab/analysis/forecast.h"

#include <algorithm>

namespace stw::lab {
namespace {

// The real runs come from another machine, and need not have been sampled as long.
Identity load_of(const Cell& cell) {
  Identity load = cell.identity;
  std::erase_if(load, [](const auto& entry) {
    const Dimension& dimension = entry.first;
    return dimension.aspect == Aspect::kMachine || dimension == kProcs ||
           (dimension.aspect == Aspect::kSetting &&
            contains({"stops", "gap_ns", "watch_ns", "duration_ns"}, dimension.key));
  });
  return load;
}

AskingCosts costs_of(const Cell& cell, const Waits& waits) {
  AskingCosts costs;
  costs.guard_ns = std::max(0.0, value_of<double>(cell.first().context, "guard_ns"));
  if (waits.signal_ns.size() != 0) costs.signal_ns = waits.signal_ns.percentile(0.5).value;
  costs.retry_period_ns = value_of<double>(cell.first().settings, "retry_period_ns");
  return costs;
}

class Forecaster {
 public:
  Forecaster(const Dataset& dataset, const WaitCollector& waits) : waits_(waits) {
    for (const Cell* cell : dataset.cells()) {
      loads_[load_of(*cell)].push_back(cell);
    }
  }

  bool has_smaller(const Cell& cell) const {
    return std::ranges::any_of(loads_.at(load_of(cell)), [&](const Cell* other) {
      return waits_.of(*other) != nullptr && size_of(*other) < size_of(cell);
    });
  }

  Forecast forecast(const Cell& cell, const std::vector<int>& procs) const {
    Forecast forecast{&cell, waits_.of(cell)};
    if (forecast.waits != nullptr) forecast.costs = costs_of(cell, *forecast.waits);
    for (const int count : procs) {
      ProjectedSize& size = forecast.sizes.emplace_back(ProjectedSize{count});
      if (forecast.waits == nullptr || count < forecast.measured_procs()) continue;
      size.real = real_beside(cell, count);
      const Projection projection(*forecast.waits, forecast.costs, count);
      std::ranges::transform(kProjectedFractions, size.figures.begin(),
                             [&](double fraction) { return projection.percentile(fraction); });
    }
    return forecast;
  }

 private:
  int size_of(const Cell& cell) const {
    const Waits* own = waits_.of(cell);
    return own != nullptr ? own->threads + 1 : cell.first().procs;
  }

  // Of several, one that had enough CPUs, and then the one with most requests.
  const Cell* real_beside(const Cell& cell, int procs) const {
    if (procs == size_of(cell)) return &cell;
    const auto merit = [&](const Cell& real) {
      return std::pair(waits_.of(real) != nullptr, real.series[StopKind::kForced].size());
    };
    const Cell* best = nullptr;
    for (const Cell* other : loads_.at(load_of(cell))) {
      if (size_of(*other) != procs || other->series[StopKind::kForced].size() == 0) continue;
      if (best == nullptr || merit(*other) > merit(*best)) best = other;
    }
    return best;
  }

  const WaitCollector& waits_;
  std::map<Identity, std::vector<const Cell*>> loads_;
};

}  // namespace

std::vector<Forecast> make_forecasts(const Dataset& dataset, const WaitCollector& waits,
                                     const std::vector<int>& procs) {
  const Forecaster forecaster(dataset, waits);
  std::vector<Forecast> forecasts;
  for (const Row& row : dataset.rows()) {
    if (row.kind != StopKind::kForced || forecaster.has_smaller(*row.cell)) continue;
    forecasts.push_back(forecaster.forecast(*row.cell, procs));
  }
  return forecasts;
}

}  // namespace stw::lab
