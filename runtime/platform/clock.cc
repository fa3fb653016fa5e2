#include <stwlab/runtime/clock.h>

namespace stw::rt {

Time now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return Time(to_duration(time));
}

}  // namespace stw::rt
