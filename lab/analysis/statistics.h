// docs/statistics.md gives the reasons for each method.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace stw::lab {

struct Estimate {
  double value = 0;
  bool at_least = false;  // a stop that timed out may hide a larger value
};

// Exact samples, some of which are only lower bounds.
class Distribution {
 public:
  void add(std::int64_t value, bool at_least = false);
  void merge(const Distribution& other);

  std::size_t size() const { return values_.size(); }
  // The sample of the given rank, from 1 to size().
  Estimate at_rank(std::size_t rank) const;
  // By nearest rank: the least sample with at least this fraction at or below it.
  Estimate percentile(double fraction) const { return at_rank(rank_of(fraction)); }
  std::size_t rank_of(double fraction) const;
  const std::vector<std::int64_t>& sorted() const;

 private:
  mutable std::vector<std::int64_t> values_;
  mutable bool sorted_ = true;
  std::int64_t lowest_bound_ = std::numeric_limits<std::int64_t>::max();
};

// With fewer samples than this, the 99th percentile is just the maximum.
inline constexpr std::size_t kSamplesForP99 = 100;
// With fewer runs than this, not even their whole range has 95% confidence.
inline constexpr std::size_t kRunsForInterval = 6;

struct Interval {
  Estimate low;
  Estimate median;
  Estimate high;
  double confidence = 0;
};

// The median, and the narrowest pair of order statistics that holds the true one with at least 95%
// confidence, or else the whole range. `samples` is not empty.
Interval median_interval(std::vector<Estimate> samples);

// The two-sided p-value of the Mann-Whitney U test: exact, ties included, for up to 50 samples in
// all, and by the normal approximation beyond.
double mann_whitney(const std::vector<Estimate>& first, const std::vector<Estimate>& second);

}  // namespace stw::lab
