#include <stwlab/stwlab.h>

#include <algorithm>
#include <vector>

#include "latency.h"
#include "pace.h"

namespace {

using workloads::Clock;
using Byte = unsigned char;
using Slot = stw::gc::Ptr<Byte>;

constexpr long kMessageBytes = 1024;

stw::gc::Ptr<Slot> ring;
std::vector<Clock::duration> push_times;
volatile long pushed = 0;  // read once the pusher is frozen, which may be anywhere

void push_all(long slots, long pushes) {
  workloads::Laps laps;
  for (long first = pushed, i = first; i < first + pushes; ++i) {
    Byte* message = stw::gc::make_array<Byte>(kMessageBytes);
    std::fill_n(message, kMessageBytes, static_cast<Byte>(i));
    ring[i % slots] = message;
    push_times[i - first] = laps.lap();
    std::atomic_signal_fence(std::memory_order_release);
    pushed = i + 1;
  }
}

// Leaves out the oldest slot, which a push that was cut short may already have taken.
bool ring_is_intact(long slots) {
  for (long i = std::max(0L, pushed - slots + 1); i < pushed; ++i) {
    const Byte* message = ring[i % slots];
    if (std::count(message, message + kMessageBytes, static_cast<Byte>(i)) != kMessageBytes) {
      return false;
    }
  }
  return true;
}

long sum_of_first_bytes(long slots) {
  long sum = 0;
  for (long i = std::min(slots, long{pushed}); i > 0; --i) sum += *ring[i - 1];
  return sum;
}

void window(stw::Workload& w) {
  const long slots = w.get<long>("messages");
  const long pushes = w.get<long>("pushes");
  const long warm_up = w.get<long>("warm_up");
  ring = stw::gc::make_array<Slot>(slots);
  push_times.resize(std::max(pushes, warm_up));
  push_all(slots, warm_up);

  stw::go("pusher", [slots, pushes] { push_all(slots, pushes); });
  w.on_finish([&w, slots, warm_up] {
    if (!ring_is_intact(slots)) w.fail("a message in the window was overwritten");
    workloads::report_latencies(w, "push", std::span(push_times).first(pushed - warm_up));
    w.metric("checksum", static_cast<double>(sum_of_first_bytes(slots)));
  });
}

}  // namespace

STW_WORKLOAD(window, "Pushes 1 KiB messages through a ring that keeps the latest")
    .param("messages", 200'000, "Messages that the ring keeps", 2, 100'000'000)
    .param("pushes", 1'000'000, "Messages to push", 1, 100'000'000)
    .param("warm_up", 0, "Messages to push before measuring starts", 0, 100'000'000)
    .stops(0);
