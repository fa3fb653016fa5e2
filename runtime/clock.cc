#include "runtime/clock.h"

#include <ctime>

namespace stw::rt {

Time now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return Time(std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec));
}

}  // namespace stw::rt
