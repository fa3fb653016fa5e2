// One goroutine spins on a flag that another will set after a stop (golang/go issue 24543).
#include <stwlab/stwlab.h>

namespace {

// The rounds that the waiter has begun, and that the setter has ended.
long begun = 0;
long ended = 0;

// These use builtins, since std::atomic's members are calls when optimisation is off.
void wait_for_flags(long rounds) {
  for (long round = 1; round <= rounds; ++round) {
    __atomic_store_n(&begun, round, __ATOMIC_RELEASE);
    while (__atomic_load_n(&ended, __ATOMIC_ACQUIRE) < round) continue;
  }
}

void set_flags(long rounds) {
  for (long round = 1; round <= rounds; ++round) {
    while (__atomic_load_n(&begun, __ATOMIC_ACQUIRE) < round) stw::yield();
    stw::gc::collect();
    __atomic_store_n(&ended, round, __ATOMIC_RELEASE);
  }
}

void spinwait(stw::Workload& w) {
  if (stw::procs() < 2) w.fail("spinwait needs two goroutines running at once: use --procs 2");
  const long rounds = w.get<long>("rounds");
  stw::go("waiter", [rounds] { wait_for_flags(rounds); });
  stw::go("setter", [rounds] { set_flags(rounds); });
}

}  // namespace

STW_WORKLOAD(spinwait, "One goroutine spins on a flag that another sets only after a collection")
    .param("rounds", 200, "Collections", 1, stw::kMaxStops)
    .stops(0);
