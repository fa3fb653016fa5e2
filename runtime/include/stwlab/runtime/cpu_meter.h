// Tells the collector's CPU time, and the time burnt in waiting, from the program's own.
// docs/measuring.md says what goes to each account.
#pragma once

#include <stwlab/runtime/clock.h>

#include <cstdint>

namespace stw::rt {

enum class CpuAccount : std::uint8_t { kCollector, kSpinning };

// Adds to an account what the calling thread has just used. Like all of this file, it takes no
// lock and may be used in a signal handler.
void charge_cpu(CpuAccount account, Duration used);
// The sum over all threads, since the process began.
Duration cpu_charged_to(CpuAccount account);

// Charges the CPU time that the calling thread uses while this exists, less what inner meters
// charge. The thread must run no other goroutine meanwhile: keep it in a Region, in the work of a
// stop, or in stw::blocking.
class CpuMeter {
 public:
  // With a `weight` of n, this stretch stands for n like it, of which the others are not metered.
  explicit CpuMeter(CpuAccount account, int weight = 1);
  ~CpuMeter() { settle(); }
  CpuMeter(const CpuMeter&) = delete;
  CpuMeter& operator=(const CpuMeter&) = delete;

  // Charges what has been used so far, and goes on metering.
  void settle();

 private:
  void begin(Time time);

  CpuAccount account_;
  int weight_;
  Time began_;
  Duration charged_before_{};
  Duration uncharged_before_{};
};

}  // namespace stw::rt
