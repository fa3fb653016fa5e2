#include "bench/runtime/operations.h"

#include <stwlab/stwlab.h>

#include <array>
#include <mutex>

#include "workloads/tree.h"

namespace stw::bench {

std::vector<std::chrono::nanoseconds> latencies;

namespace {

constexpr std::size_t kBufferSlots = 128;

template <class Body>
void in_parallel(long count, Body body) {
  WaitGroup group;
  group.add(count);
  for (long i = 0; i < count; ++i) {
    go([i, &body, &group] {
      body(i);
      group.done();
    });
  }
  group.wait();
}

void yields(long count) {
  in_parallel(2, [count](long) {
    for (long i = 0; i < count / 2; ++i) yield();
  });
}

void round_trips(long count) {
  Chan<long> ping;
  Chan<long> pong;
  go([ping, pong] {
    while (const auto value = ping.recv()) pong.send(*value);
  });
  for (long i = 0; i < count; ++i) {
    ping.send(i);
    pong.recv();
  }
  ping.close();
}

Chan<long> produce(long count) {
  Chan<long> values(kBufferSlots);
  go([values, count] {
    for (long i = 0; i < count; ++i) values.send(i);
  });
  return values;
}

void buffered_sends(long count) {
  Chan<long> values = produce(count);
  for (long i = 0; i < count; ++i) values.recv();
}

void selects(long count) {
  const long each = count / 4;
  std::array from{produce(each), produce(each), produce(each), produce(each)};
  const auto ignore = [](std::optional<long>) {};
  for (long i = 0; i < 4 * each; ++i) {
    select(on_recv(from[0], ignore), on_recv(from[1], ignore), on_recv(from[2], ignore),
           on_recv(from[3], ignore));
  }
}

void spawns(long count) {
  in_parallel(count, [](long) {});
}

// Starts ten goroutines that each do the same, until there are this many leaves.
void fan_out(long leaves) {
  if (leaves > 1) in_parallel(10, [leaves](long) { fan_out(leaves / 10); });
}

void locked_increments(long count) {
  Mutex mutex;
  long total = 0;
  in_parallel(4, [&](long) {
    for (long i = 0; i < count / 4; ++i) {
      const std::lock_guard hold(mutex);
      ++total;
    }
  });
  if (total != count / 4 * 4) fail("the mutex lost an increment");
}

void empty_syscalls(long count) {
  for (long i = 0; i < count; ++i) blocking([] {});
}

// 64-byte requests over 16 loopback connections, one at a time on each.
void echoes(long count) {
  constexpr long kConnections = 16;
  const long each = count / kConnections;
  latencies.resize(each * kConnections);
  const net::Socket listener = net::listen();
  in_parallel(2 * kConnections, [&](long id) {
    std::array<char, 64> message{};
    const bool serves = id >= kConnections;
    const net::Socket peer = serves ? listener.accept() : net::connect(listener.port());
    const auto send = [&] { peer.write(message.data(), message.size()); };
    const auto receive = [&] {
      if (!peer.read_exactly(message.data(), message.size())) fail("the peer hung up");
    };
    for (long i = 0; serves && i < each; ++i) {
      receive();
      send();
    }
    for (long i = 0; !serves && i < each; ++i) {
      const auto start = std::chrono::steady_clock::now();
      send();
      receive();
      latencies[id * each + i] = std::chrono::steady_clock::now() - start;
    }
  });
}

// Spreads timers over 10 ms, in no order.
std::chrono::microseconds scattered(long i) { return std::chrono::microseconds(i * 7919 % 10'000); }

void timers(long count) {
  std::vector<decltype(after(scattered(0)))> due;
  due.reserve(count);
  for (long i = 0; i < count; ++i) due.push_back(after(scattered(i)));
  for (auto& timer : due) timer.recv();
}

void sleepers(long count) {
  in_parallel(count, [](long i) { sleep(scattered(i)); });
}

void allocations(long count) {
  for (long i = 0; i < count; ++i) workloads::new_node();
}

constexpr auto kOperations = std::to_array<Operation>({
    {"yield", 100'000, yields},
    {"round_trip", 100'000, round_trips},
    {"buffered", 100'000, buffered_sends},
    {"select", 100'000, selects},
    {"spawn", 100'000, spawns},
    {"fan_out", 1'000'000, fan_out},
    {"mutex", 1'000'000, locked_increments},
    {"blocking", 100'000, empty_syscalls},
    {"echo", 16'000, echoes},
    {"timers", 100'000, timers},
    {"sleepers", 100'000, sleepers},
    {"alloc", 1'000'000, allocations},
});

}  // namespace

std::span<const Operation> operations() { return kOperations; }

}  // namespace stw::bench
