// From a row's trials to its ratio, and to whether that meets the target.
#pragma once

#include "bench/yardstick/trial.h"

namespace stw::bench {

// A median over the rounds, and its confidence interval.
struct Spread {
  double low = 0;
  double median = 0;
  double high = 0;
};

enum class Finding : std::uint8_t {
  kNoTarget,
  kMet,      // the whole interval is within the target
  kUnclear,  // the interval spans it
  kMissed,
  kSkipped,  // none of the row's peers is installed
  kFailed,   // a trial gave no figure, or a peer did other work than we did
};

struct Verdict {
  Row row;
  Finding finding = Finding::kNoTarget;
  std::string problem = {};  // why it failed
  Sides absent = {};         // the peers that are not installed
  // The rest is set only if compared().
  Side best_peer = {};
  double ours = 0;
  double theirs = 0;
  Spread ratio = {};

  bool compared() const { return finding != Finding::kSkipped && finding != Finding::kFailed; }
};

Verdict judge(const Row& row, const Trials& trials);

// In nanoseconds or bytes, or kHang. Nothing if the side did not run, or a trial lacks the figure.
std::optional<double> median_of(const Side& side, const std::string& key, const Trials& trials);

}  // namespace stw::bench
