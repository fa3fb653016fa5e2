// A preemption signal that arrives late cuts a syscall short (golang/go issue 38836).
#include <stwlab/stwlab.h>

#include <atomic>
#include <cerrno>
#include <ctime>

namespace {

std::atomic<long> sleeps;
std::atomic<long> interrupted;

// Long enough that a stop which comes now is answered with a signal.
[[gnu::noipa]] void compute() {
  volatile unsigned long x = 3;
  for (int i = 0; i < 20'000; ++i) x = x * x + 1;
}

// The kernel never restarts nanosleep after a handler has run, whatever SA_RESTART says.
void sleep_briefly() {
  constexpr timespec kNap{.tv_sec = 0, .tv_nsec = 20'000};
  ++sleeps;
  if (nanosleep(&kNap, nullptr) != 0 && errno == EINTR) ++interrupted;
}

void eintr(stw::Workload& w) {
  for (long i = w.get<long>("goroutines"); i > 0; --i) {
    stw::go("sleeper", [blocking = w.get<bool>("blocking"), &progress = w.progress()] {
      for (;; progress.step()) {
        compute();
        blocking ? stw::blocking(sleep_briefly) : sleep_briefly();
      }
    });
  }
  w.on_finish([&w] {
    w.metric("sleeps", static_cast<double>(sleeps));
    w.metric("interrupted", static_cast<double>(interrupted));
  });
}

}  // namespace

STW_WORKLOAD(eintr, "Computes, then makes a syscall that a signal would interrupt")
    .endless()
    .param("goroutines", stw::kOnePerFreeP, "Goroutines that compute and sleep")
    .param("blocking", true, "Make the syscall inside stw::blocking")
    .stops(1000);
