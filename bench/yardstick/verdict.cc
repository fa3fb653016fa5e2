#include "bench/yardstick/verdict.h"

#include <algorithm>

#include "lab/analysis/statistics.h"

namespace stw::bench {
namespace {

// One figure for each round.
using Series = std::vector<double>;

// Empty if the side did not run, or a trial lacks the figure.
Series series_of(const Side& side, const std::string& key, const Trials& trials) {
  if (!trials.contains(side)) return {};
  Series series;
  for (const Trial& trial : trials.at(side)) {
    if (!trial.hung && !trial.figures.contains(key)) return {};
    series.push_back(trial.hung ? kHang : trial.figures.at(key) / side.units);
  }
  return series;
}

Spread spread_of(const Series& series) {
  std::vector<lab::Estimate> samples;
  for (const double value : series) samples.push_back({value});
  const lab::Interval interval = lab::median_interval(samples);
  return {interval.low.value, interval.median.value, interval.high.value};
}

// Round by round, so that a change in the machine's speed falls on both sides alike.
template <class Combine>
Spread pairwise(const Series& ours, const Series& theirs, Combine combine) {
  Series combined(ours.size());
  std::transform(ours.begin(), ours.end(), theirs.begin(), combined.begin(), combine);
  return spread_of(combined);
}

double ratio_of(double ours, double theirs) { return ours == theirs ? 1 : ours / theirs; }

Finding within(const Spread& spread, double least, double most) {
  if (spread.low >= least && spread.high <= most) return Finding::kMet;
  return spread.high < least || spread.low > most ? Finding::kMissed : Finding::kUnclear;
}

Finding assess(const Target& target, const Series& ours, const Series& theirs) {
  const double limit = target.value;
  switch (target.kind) {
    case Target::kNone: break;
    case Target::kRatioAtMost: {
      // Our hang is no better for the peer's hanging too.
      const auto ratio = [](double a, double b) { return a == kHang ? kHang : ratio_of(a, b); };
      return within(pairwise(ours, theirs, ratio), 0, limit);
    }
    case Target::kOursAtMost: return within(spread_of(ours), 0, limit);
    case Target::kAgreeWithin:
      return within(pairwise(ours, theirs, ratio_of), 1 - limit, 1 + limit);
    case Target::kBothAtMost:
      return within(pairwise(ours, theirs, [](double a, double b) { return std::max(a, b); }), 0,
                    limit);
  }
  return Finding::kNoTarget;
}

// Empty if `side` is fit to stand in the row.
std::string problem_with(const Side& side, const Row& row, const Trials& trials) {
  if (series_of(side, row.key, trials).empty()) return name_of(side) + " gave no " + row.key;
  if (is_ours(side)) return "";
  const Series our_sums = series_of(row.ours.per(1), "checksum", trials);
  const Series their_sums = series_of(side.per(1), "checksum", trials);
  for (std::size_t i = 0; i < our_sums.size(); ++i) {
    if (our_sums[i] == kHang) continue;
    if (their_sums.empty() || (their_sums[i] != our_sums[i] && their_sums[i] != kHang)) {
      return name_of(side) + " did other work: its checksum differs";
    }
  }
  return "";
}

}  // namespace

std::optional<double> median_of(const Side& side, const std::string& key, const Trials& trials) {
  const Series series = series_of(side, key, trials);
  if (series.empty()) return std::nullopt;
  return spread_of(series).median;
}

Verdict judge(const Row& row, const Trials& trials) {
  Verdict verdict{row};
  Sides present;
  for (const Side& peer : row.peers) {
    (trials.contains(peer) ? present : verdict.absent).push_back(peer);
  }
  if (present.empty()) {
    verdict.finding = Finding::kSkipped;
    return verdict;
  }

  for (const Side& side : sides_of(row)) {
    if (!trials.contains(side)) continue;
    verdict.problem = problem_with(side, row, trials);
    if (verdict.problem.empty()) continue;
    verdict.finding = Finding::kFailed;
    return verdict;
  }

  const auto median = [&](const Side& side) { return *median_of(side, row.key, trials); };
  verdict.best_peer = *std::ranges::min_element(present, {}, median);
  verdict.ours = median(row.ours);
  verdict.theirs = median(verdict.best_peer);
  const Series ours = series_of(row.ours, row.key, trials);
  const Series theirs = series_of(verdict.best_peer, row.key, trials);
  verdict.ratio = pairwise(ours, theirs, ratio_of);
  verdict.finding = assess(row.target, ours, theirs);
  return verdict;
}

}  // namespace stw::bench
