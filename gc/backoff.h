#pragma once

#include <thread>

#include "runtime/platform/lock.h"

namespace stw::gc {

// Waits for another thread without parking: it spins, and then lets the OS run that thread.
class Backoff {
 public:
  void wait() {
    if (++waits_ > kSpins) {
      std::this_thread::yield();
    } else {
      rt::cpu_relax();
    }
  }

 private:
  static constexpr long kSpins = 256;

  long waits_ = 0;
};

}  // namespace stw::gc
