#pragma once

#include <cstdint>

namespace workloads {

// The generator of drand48. Its state fits every language's integers, so a workload's twins draw
// the very same numbers.
class Random {
 public:
  // `limit` is at most 2^30.
  long below(long limit) {
    state_ = (state_ * 0x5DEECE66D + 11) & ((std::uint64_t{1} << 48) - 1);
    return static_cast<long>(state_ >> 16) * limit >> 32;
  }

 private:
  std::uint64_t state_ = 1;
};

}  // namespace workloads
