#include "runtime/base/torture.h"

#include <sched.h>
#include <stwlab/runtime/futex.h>
#include <stwlab/runtime/lock.h>

#include "runtime/base/random.h"

namespace stw::rt {

void delay_at_random() {
  static std::atomic<std::uint64_t> draws;
  Random random;
  random.seed(settings.seed << 40 ^ draws.fetch_add(1, std::memory_order_relaxed));
  const std::uint32_t draw = random.below(4096);
  if (draw == 0) {
    sleep_thread_until(now() + std::chrono::microseconds(50));
  } else if (draw < 8) {
    sched_yield();
  } else if (draw < 512) {
    for (std::uint32_t spins = random.below(128); spins > 0; --spins) cpu_relax();
  }
}

}  // namespace stw::rt
