#pragma once

#include <cstdint>

namespace stw::rt {

// A 64-bit linear congruential generator, with Knuth's constants; only its high bits are used.
class Random {
 public:
  void seed(std::uint64_t seed) { state_ = seed * kMultiplier; }

  std::uint32_t below(std::uint32_t bound) {
    state_ = state_ * kMultiplier + kIncrement;
    return static_cast<std::uint32_t>((state_ >> 32) * bound >> 32);
  }

 private:
  static constexpr std::uint64_t kMultiplier = 6364136223846793005;
  static constexpr std::uint64_t kIncrement = 1442695040888963407;

  std::uint64_t state_ = 0;
};

}  // namespace stw::rt
