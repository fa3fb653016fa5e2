#include "bench/yardstick/verdict.h"

#include <algorithm>
#include <cmath>

#include "lab/analysis/statistics.h"
#include "lab/support/units.h"

namespace stw::bench {
namespace {

using Series = std::vector<double>;

Series series_of(const Measure& measure, const Trials& trials) {
  Series series;
  for (const Trial& trial : trials.at(measure.command)) series.push_back(figure(trial, measure));
  return series;
}

bool has_gaps(const Series& series) {
  return std::any_of(series.begin(), series.end(), [](double x) { return std::isnan(x); });
}

lab::Interval interval_of(const Series& series) {
  std::vector<lab::Estimate> samples;
  for (const double value : series) samples.push_back({value});
  return lab::median_interval(samples);
}

double median(const Series& series) { return interval_of(series).median.value; }

// Round by round, so that a change in the machine's speed falls on both sides alike.
lab::Interval ratios(const Series& ours, const Series& theirs) {
  Series ratios;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    ratios.push_back(ours[i] == theirs[i] ? 1 : ours[i] / theirs[i]);
  }
  return interval_of(ratios);
}

std::string format_figure(const Measure& measure, double value) {
  if (value == kHang) return "hangs";
  return is_size(measure) ? lab::format_size(value) : lab::format_duration(value);
}

std::string format_ratio(double ratio) { return fmt::format("{:.{}g}", ratio, ratio < 1 ? 2 : 3); }

std::string describe(const Row& row) {
  const double value = row.target.value;
  switch (row.target.kind) {
    case Target::kNone: return "";
    case Target::kRatioAtMost:
      return value < 1 ? fmt::format("1/{:.0f}", 1 / value) : format_ratio(value);
    case Target::kOursAtMost: return format_figure(row.ours, value);
    case Target::kAgreeWithin: return "within " + lab::format_percent(value);
    case Target::kSameHangs: return "same hangs";
  }
  return "";
}

bool meets(const Target& target, double ours, double theirs, double ratio) {
  switch (target.kind) {
    case Target::kRatioAtMost: return ours != kHang && ratio <= target.value;
    case Target::kOursAtMost: return ours <= target.value;
    case Target::kAgreeWithin: return std::abs(ratio - 1) <= target.value;
    default: return (ours == kHang) == (theirs == kHang);
  }
}

}  // namespace

Verdict judge(const Row& row, const Trials& trials) {
  Verdict verdict;
  verdict.row = row.name;
  verdict.target = describe(row);
  const Series ours = series_of(row.ours, trials);
  verdict.failed = has_gaps(ours);
  Series theirs;
  for (const Measure& peer : row.peers) {
    const Series series = series_of(peer, trials);
    verdict.failed |= has_gaps(series);
    if (verdict.failed || (!theirs.empty() && median(theirs) <= median(series))) continue;
    theirs = series;
    verdict.peer = name_of(peer.command.program);
  }
  if (verdict.failed) {
    verdict.result = "FAILED";
    return verdict;
  }

  verdict.ours = format_figure(row.ours, median(ours));
  verdict.theirs = format_figure(row.ours, median(theirs));
  const lab::Interval ratio = ratios(ours, theirs);
  if (median(ours) != kHang && median(theirs) != kHang) {
    verdict.ratio = format_ratio(ratio.median.value);
    verdict.interval = format_ratio(ratio.low.value) + " to " + format_ratio(ratio.high.value);
  }
  if (row.target.kind != Target::kNone) {
    const bool met = meets(row.target, median(ours), median(theirs), ratio.median.value);
    verdict.result = met ? "met" : "MISSED";
  }
  return verdict;
}

lab::Table tabulate(const std::vector<Verdict>& verdicts) {
  lab::Table table;
  const auto add = [&](const char* title, lab::Align align, std::string Verdict::* field) {
    table.add(title, align, verdicts, [field](const Verdict& verdict) { return verdict.*field; });
  };
  add("row", lab::Align::kLeft, &Verdict::row);
  add("stwlab", lab::Align::kRight, &Verdict::ours);
  add("peer", lab::Align::kRight, &Verdict::theirs);
  add("which peer", lab::Align::kLeft, &Verdict::peer);
  add("ratio", lab::Align::kRight, &Verdict::ratio);
  add("interval", lab::Align::kLeft, &Verdict::interval);
  add("target", lab::Align::kLeft, &Verdict::target);
  add("result", lab::Align::kLeft, &Verdict::result);
  return table;
}

}  // namespace stw::bench
