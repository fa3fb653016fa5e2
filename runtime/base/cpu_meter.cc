// A thread's CPU clock takes a system call to read, which would show in a short pause or a piece of
// sweeping. So a stretch is timed by the ordinary clock. Only a long one can hide much time off the
// CPU, and it is then held to what the CPU clock has counted since a reading shortly before it.
#include <stwlab/runtime/cpu_meter.h>
#include <stwlab/runtime/region.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace stw::rt {
namespace {

constexpr Duration kLongStretch = std::chrono::microseconds(50);
constexpr Duration kReadingServesFor = std::chrono::microseconds(100);

// Threads take these in turn, so that few write to the same cache line.
struct alignas(128) Ledger {
  std::array<std::atomic<Duration::rep>, 2> by_account;
};
std::array<Ledger, 64> ledgers;
std::atomic<std::size_t> ledgers_taken;

struct ThreadAccount {
  Ledger* ledger;
  Duration charged;
  Time read_at;        // when the CPU clock was last read
  Duration uncharged;  // what it said then, less what had been charged
};
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadAccount own{};

Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return to_duration(time);
}

// A clock that moves only in ticks, as gVisor's does, says nothing about one stretch.
const bool kCpuClockIsFine = [] {
  const Duration first = thread_cpu_time();
  const Duration second = thread_cpu_time();
  return first < second && second < thread_cpu_time();
}();

void read_cpu_clock(Time time) {
  own.read_at = time;
  own.uncharged = thread_cpu_time() - own.charged;
}

}  // namespace

void charge_cpu(CpuAccount account, Duration used) {
  const Region region;
  if (own.ledger == nullptr) own.ledger = &ledgers[ledgers_taken.fetch_add(1) % ledgers.size()];
  own.ledger->by_account[static_cast<std::size_t>(account)].fetch_add(used.count(),
                                                                      std::memory_order_relaxed);
  own.charged += used;
}

Duration cpu_charged_to(CpuAccount account) {
  Duration total{};
  for (const Ledger& ledger : ledgers) {
    total += Duration(ledger.by_account[static_cast<std::size_t>(account)].load());
  }
  return total;
}

CpuMeter::CpuMeter(CpuAccount account, int weight) : account_(account), weight_(weight) {
  const Region region;
  begin(now());
  if (began_ - own.read_at > kReadingServesFor) {
    read_cpu_clock(began_);
    begin(now());
  }
}

void CpuMeter::begin(Time time) {
  began_ = time;
  charged_before_ = own.charged;
  uncharged_before_ = own.uncharged;
}

void CpuMeter::settle() {
  const Region region;
  const Time time = now();
  Duration used = time - began_ - (own.charged - charged_before_);
  const bool reads_clock =
      time - began_ > kLongStretch || time - own.read_at > 2 * kReadingServesFor;
  if (reads_clock) {
    read_cpu_clock(time);
    if (kCpuClockIsFine) used = std::min(used, own.uncharged - uncharged_before_);
  }
  used = std::max(used, Duration{});
  charge_cpu(account_, weight_ * used);
  // What the other stretches are charged was no part of this one, nor of any meter around it.
  own.charged -= (weight_ - 1) * used;
  if (reads_clock) own.uncharged -= used;
  begin(time);
}

}  // namespace stw::rt
