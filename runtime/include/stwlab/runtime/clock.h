#pragma once

#include <chrono>
#include <ctime>

namespace stw::rt {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::steady_clock::time_point;

inline constexpr Time kNever = Time::max();

// CLOCK_MONOTONIC: comparable between threads, and safe to read in a signal handler.
Time now();

// `from + wait`, or kNever where that would overflow.
inline Time later(Time from, Duration wait) { return wait >= kNever - from ? kNever : from + wait; }

inline Duration to_duration(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

inline timespec to_timespec(Time time) {
  const auto nanoseconds = time.time_since_epoch().count();
  return {nanoseconds / std::nano::den, nanoseconds % std::nano::den};
}

}  // namespace stw::rt
