#include "lab/output/hgrm.h"

#include <algorithm>
#include <cmath>

namespace stw::lab {

std::string hgrm_text(const Distribution& samples) {
  const std::vector<std::int64_t>& values = samples.sorted();
  const auto count = static_cast<double>(values.size());
  const double max_us = static_cast<double>(values.back()) / 1e3;
  std::string text = fmt::format("{:>12} {:>14} {:>10} {:>14}\n\n", "Value", "Percentile",
                                 "TotalCount", "1/(1-Percentile)");

  // Five steps in each halving of the distance to 100%, as HdrHistogram takes.
  for (int step = 0;; ++step) {
    const double fraction = 1 - std::ldexp(1 - 0.1 * (step % 5), -(step / 5));
    const std::int64_t value = values[samples.rank_of(fraction) - 1];
    const auto at_or_below = std::upper_bound(values.begin(), values.end(), value) - values.begin();
    text += fmt::format("{:12.3f} {:2.12f} {:10} {:14.2f}\n", static_cast<double>(value) / 1e3,
                        fraction, at_or_below, 1 / (1 - fraction));
    if (value == values.back()) break;
  }
  text += fmt::format("{:12.3f} {:2.12f} {:10}\n", max_us, 1.0, values.size());

  double mean = 0;
  double variance = 0;
  for (const std::int64_t value : values) mean += static_cast<double>(value) / count;
  for (const std::int64_t value : values) {
    variance += std::pow(static_cast<double>(value) - mean, 2) / count;
  }
  text += fmt::format("#[Mean    = {:12.3f}, StdDeviation   = {:12.3f}]\n", mean / 1e3,
                      std::sqrt(variance) / 1e3);
  text += fmt::format("#[Max     = {:12.3f}, Total count    = {:12}]\n", max_us, values.size());
  if (samples.percentile(1).at_least)
    text += "# Stops that timed out count as their lower bounds.\n";
  return text;
}

void write_hgrm_files(const Dataset& dataset, const fs::path& directory) {
  make_directory(directory);
  std::set<std::string> taken;
  for (const Row& row : dataset.rows()) {
    if (row.series().size() == 0) continue;
    const std::string name = file_name(fmt::format("{} {} {}", dataset.label(*row.cell, {kPolicy}),
                                                   row.cell->policy.name, name_of(row.kind)),
                                       taken);
    write_file(directory / (name + "-ttsp.hgrm"), hgrm_text(row.series().ttsp.all));
    write_file(directory / (name + "-pause.hgrm"), hgrm_text(row.series().pause.all));
  }
}

}  // namespace stw::lab
