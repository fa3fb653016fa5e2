#include "lab/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stw::lab {
namespace {

constexpr std::size_t kMostForExactTest = 50;

double heads_probability(std::size_t heads, std::size_t tosses) {
  const auto k = static_cast<double>(heads);
  const auto n = static_cast<double>(tosses);
  return std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) -
                  n * std::log(2.0));
}

// Ranks are doubled, so that the mean rank of a tie is a whole number.
struct Ranking {
  std::vector<std::size_t> ranks;
  std::size_t first_sum = 0;
  double tie_term = 0;
};

Ranking rank(const std::vector<Estimate>& first, const std::vector<Estimate>& second) {
  std::vector<double> all;
  for (const auto* side : {&first, &second}) {
    for (const Estimate& sample : *side) all.push_back(sample.value);
  }
  std::vector<double> sorted = all;
  std::sort(sorted.begin(), sorted.end());

  Ranking ranking;
  for (const double value : all) {
    const auto [begin, end] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranking.ranks.push_back((begin - sorted.begin()) + (end - sorted.begin()) + 1);
    if (ranking.ranks.size() <= first.size()) ranking.first_sum += ranking.ranks.back();
    ranking.tie_term += std::pow(end - begin, 2) - 1;  // t^3 - t over a tie of t
  }
  return ranking;
}

double exact_p(const Ranking& ranking, std::size_t chosen) {
  const std::size_t total = ranking.ranks.size() * (ranking.ranks.size() + 1);
  // ways[k][sum]: how many choices of k of the ranks have that sum.
  std::vector<std::vector<double>> ways(chosen + 1, std::vector<double>(total + 1));
  ways[0][0] = 1;
  for (const std::size_t rank : ranking.ranks) {
    for (std::size_t k = chosen; k > 0; --k) {
      for (std::size_t sum = rank; sum <= total; ++sum) ways[k][sum] += ways[k - 1][sum - rank];
    }
  }
  const std::vector<double>& sums = ways[chosen];
  const auto observed = sums.begin() + static_cast<std::ptrdiff_t>(ranking.first_sum);
  const double below = std::accumulate(sums.begin(), observed + 1, 0.0);
  const double above = std::accumulate(observed, sums.end(), 0.0);
  return 2 * std::min(below, above) / (below + above - *observed);
}

double approximate_p(const Ranking& ranking, std::size_t chosen) {
  const auto n = static_cast<double>(ranking.ranks.size());
  const auto n1 = static_cast<double>(chosen);
  const double distance = std::abs(static_cast<double>(ranking.first_sum) - n1 * (n + 1)) / 2;
  const double variance = n1 * (n - n1) / 12 * (n + 1 - ranking.tie_term / (n * (n - 1)));
  if (variance <= 0) return 1;
  return std::erfc((distance - 0.5) / std::sqrt(2 * variance));
}

}  // namespace

void Distribution::add(std::int64_t value, bool at_least) {
  values_.push_back(value);
  sorted_ = false;
  if (at_least) lowest_bound_ = std::min(lowest_bound_, value);
}

void Distribution::merge(const Distribution& other) {
  values_.insert(values_.end(), other.values_.begin(), other.values_.end());
  sorted_ = false;
  lowest_bound_ = std::min(lowest_bound_, other.lowest_bound_);
}

const std::vector<std::int64_t>& Distribution::sorted() const {
  if (!sorted_) std::sort(values_.begin(), values_.end());
  sorted_ = true;
  return values_;
}

Estimate Distribution::at_rank(std::size_t rank) const {
  const std::int64_t value = sorted().at(rank - 1);
  return {static_cast<double>(value), value >= lowest_bound_};
}

std::size_t Distribution::rank_of(double fraction) const {
  // The product can land a rounding error above a whole number.
  const double rank = std::ceil(fraction * static_cast<double>(size()) * (1 - 1e-15));
  return std::max<std::size_t>(static_cast<std::size_t>(rank), 1);
}

Interval median_interval(std::vector<Estimate> samples) {
  std::sort(samples.begin(), samples.end(), [](const Estimate& a, const Estimate& b) {
    return a.value != b.value ? a.value < b.value : a.at_least < b.at_least;
  });
  // The true value of a lower bound may exceed any later sample, so those become bounds too.
  for (std::size_t i = 1; i < samples.size(); ++i) samples[i].at_least |= samples[i - 1].at_least;

  const std::size_t n = samples.size();
  std::size_t dropped = 0;
  double miss = 2 * heads_probability(0, n);
  while (miss + 2 * heads_probability(dropped + 1, n) <= 0.05) {
    miss += 2 * heads_probability(++dropped, n);
  }
  const Estimate median{std::midpoint(samples[(n - 1) / 2].value, samples[n / 2].value),
                        samples[n / 2].at_least};
  return {samples[dropped], median, samples[n - 1 - dropped], 1 - miss};
}

double mann_whitney(const std::vector<Estimate>& first, const std::vector<Estimate>& second) {
  const Ranking ranking = rank(first, second);
  const bool small = ranking.ranks.size() <= kMostForExactTest;
  return std::min(1.0, (small ? exact_p : approximate_p)(ranking, first.size()));
}

}  // namespace stw::lab
