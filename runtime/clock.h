#pragma once

#include <chrono>

namespace stw::rt {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::steady_clock::time_point;

inline constexpr Time kNever = Time::max();

// CLOCK_MONOTONIC: comparable between threads, and safe to read in a signal handler.
Time now();

// `from + wait`, or kNever where that would overflow.
inline Time later(Time from, Duration wait) { return wait >= kNever - from ? kNever : from + wait; }

}  // namespace stw::rt
