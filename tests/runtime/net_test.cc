#include <unistd.h>

#include <numeric>
#include <system_error>
#include <thread>
#include <vector>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

STW_TEST_SUITE(Sockets, .policies = kNoneAndAdaptive);
STW_TEST_SUITE(BusySockets, .policies = {"prologue"}, .procs = {1, 2});

struct Connection {
  net::Socket listener = net::listen();
  net::Socket client = net::connect(listener.port());
  net::Socket server = listener.accept();
};

template <class Call>
int error_of(Call call) {
  try {
    call();
  } catch (const std::system_error& error) {
    return error.code().value();
  }
  return 0;
}

TEST_P(Sockets, EchoForMoreClientsThanPs) {
  run([] {
    constexpr long kClients = 24;
    const net::Socket listener = net::listen();
    go([&] {
      for (long i = 0; i < kClients; ++i) {
        go([peer = listener.accept()] {
          for (long value = 0; peer.read_exactly(&value, sizeof value);) {
            peer.write(&value, sizeof value);
          }
        });
      }
    });
    in_parallel(kClients, [&](long client) {
      const net::Socket socket = net::connect(listener.port());
      for (long value = client * 100; value < client * 100 + 50; ++value) {
        long echo = -1;
        socket.write(&value, sizeof value);
        ASSERT_TRUE(socket.read_exactly(&echo, sizeof echo));
        ASSERT_EQ(echo, value);
      }
    });
  });
}

TEST_P(Sockets, AWriteLargerThanTheKernelsBuffersParks) {
  std::vector<int> sent(3 << 20);
  std::vector<int> received(sent.size());
  std::iota(sent.begin(), sent.end(), 0);
  run([&] {
    const Connection connection;
    const std::size_t bytes = sent.size() * sizeof(int);
    in_parallel(2, [&](long side) {
      if (side == 0) return connection.client.write(sent.data(), bytes);
      EXPECT_TRUE(connection.server.read_exactly(received.data(), bytes));
    });
  });
  EXPECT_TRUE(sent == received);
}

TEST_P(Sockets, CloseWakesTheReaderOnEachSide) {
  run([] {
    const Connection connection;
    in_parallel(4, [&](long role) {
      char byte = 0;
      if (role == 0) {
        EXPECT_EQ(error_of([&] { connection.client.read(&byte, 1); }), EBADF);
      } else if (role == 1) {
        EXPECT_EQ(connection.server.read(&byte, 1), 0U);
      } else if (role == 2) {
        EXPECT_EQ(error_of([&] { connection.listener.accept(); }), EBADF);
      } else {
        sleep(2ms);
        connection.client.close();
        connection.listener.close();
      }
    });
  });
}

TEST_P(Sockets, WritingToAClosedPeerThrowsInsteadOfRaisingSigpipe) {
  run([] {
    const Connection connection;
    connection.server.close();
    const int error = error_of([&] {
      for (;;) connection.client.write("x", 1);
    });
    EXPECT_TRUE(error == EPIPE || error == ECONNRESET) << error;
  });
}

TEST_P(Sockets, WritingToAPipeWithNoReaderThrowsToo) {
  run([] {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    close(ends[0]);
    EXPECT_EQ(error_of([&] { net::Socket(ends[1]).write("x", 1); }), EPIPE);
  });
}

// Reads a byte that a thread outside the runtime writes a little later.
void read_from_outside() {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  std::thread writer([&] {
    usleep(30'000);
    EXPECT_EQ(write(ends[1], "x", 1), 1);
  });
  char byte = 0;
  EXPECT_EQ(net::Socket(ends[0]).read(&byte, 1), 1U);
  blocking([&] { writer.join(); });
}

TEST_P(Sockets, WaitingOnOneIsNoDeadlock) { run(read_from_outside); }

TEST_P(BusySockets, SysmonPollsWhenNoPIsFreeTo) {
  run([] {
    std::atomic<bool> done = false;
    in_parallel(2 * procs() + 1, [&](long i) {
      if (i > 0) return call_until(done);
      read_from_outside();
      done = true;
    });
  });
}

}  // namespace
}  // namespace stw::test
