#include <array>
#include <memory>
#include <string>
#include <vector>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

STW_TEST_SUITE(Channels, .policies = kNoneAndAdaptive);
STW_TEST_SUITE(ChannelRules, .policies = {"none"}, .procs = {1});

void expect_delivery_in_order(std::size_t capacity) {
  constexpr long kSenders = 4;
  constexpr long kEach = 2000;
  Chan<long> channel(capacity);
  go([channel] {
    in_parallel(kSenders, [&](long sender) {
      for (long i = 0; i < kEach; ++i) channel.send(sender * kEach + i);
    });
    channel.close();
  });
  std::vector<std::atomic<int>> seen(kSenders * kEach);
  in_parallel(3, [&](long) {
    std::array<long, kSenders> last{-1, -1, -1, -1};
    while (const auto value = channel.recv()) {
      EXPECT_GT(*value, std::exchange(last[*value / kEach], *value));
      ++seen[*value];
    }
  });
  for (const auto& count : seen) ASSERT_EQ(count, 1);
}

TEST_P(Channels, DeliverEachValueOnceAndInOrder) {
  run([] {
    for (const std::size_t capacity : {0, 1, 7, 1000}) expect_delivery_in_order(capacity);
  });
}

TEST_P(Channels, CloseWakesEveryWaiter) {
  run([] {
    Chan<int> empty;
    Chan<int> unread;
    in_parallel(21, [&](long i) {
      if (i < 10) {
        EXPECT_EQ(empty.recv(), std::nullopt);
      } else if (i < 20) {
        EXPECT_THROW(unread.send(1), ChannelClosed);
      } else {
        sleep(2ms);
        empty.close();
        unread.close();
      }
    });
  });
}

TEST_P(Channels, CarryValuesThatOwnMemory) {
  run([] {
    Chan<std::unique_ptr<std::string>> channel(2);
    in_parallel(2, [&](long side) {
      for (std::size_t i = 0; i < 500; ++i) {
        if (side == 0) {
          channel.send(std::make_unique<std::string>(i, 'x'));
        } else {
          EXPECT_EQ(**channel.recv(), std::string(i, 'x'));
        }
      }
    });
  });
}

TEST_P(Channels, SelectsThatCrossPairUpExactly) {
  run([] {
    constexpr long kRounds = 3000;
    std::array<Chan<long>, 2> channels;
    std::atomic<long> balance = 0;
    // The two sides list the channels in opposite orders, which deadlocks a careless lock order.
    in_parallel(2, [&](long side) {
      for (long i = 1; i <= kRounds; ++i) {
        select(on_send(channels[side], i, [&] { balance += i; }),
               on_recv(channels[1 - side], [&](std::optional<long> value) { balance -= *value; }));
      }
    });
    EXPECT_EQ(balance, 0);
  });
}

TEST_P(Channels, SelectLosesNothingToATimeOut) {
  run([] {
    constexpr long kValues = 300;
    Chan<long> channel;
    go([channel] {
      for (long i = 0; i < kValues; ++i) {
        sleep(1us * (i % 100));
        channel.send(i);
      }
    });
    for (long next = 0; next < kValues;) {
      select(on_recv(channel, [&](std::optional<long> value) { EXPECT_EQ(value, next++); }),
             on_recv(after(50us), [](auto) {}));
    }
  });
}

TEST_P(ChannelRules, ASendWaitsUntilThereIsRoom) {
  run([] {
    for (const std::size_t capacity : {0, 3}) {
      Chan<std::size_t> channel(capacity);
      std::size_t sent = 0;
      go([&] {
        for (; sent <= capacity; ++sent) channel.send(sent);
      });
      sleep(1ms);
      EXPECT_EQ(sent, capacity);
      EXPECT_EQ(channel.size(), capacity);
      EXPECT_EQ(channel.capacity(), capacity);
      EXPECT_EQ(channel.recv(), 0U);
      await([&] { return sent > capacity; });
    }
  });
}

TEST_P(ChannelRules, AClosedChannelDrainsAndThenRefuses) {
  run([] {
    Chan<int> channel(2);
    channel.send(7);
    channel.close();
    EXPECT_EQ(channel.recv(), 7);
    EXPECT_EQ(channel.recv(), std::nullopt);
    EXPECT_THROW(channel.send(8), ChannelClosed);
    EXPECT_THROW(channel.close(), ChannelClosed);
    EXPECT_THROW(select(on_send(channel, 9, [] {})), ChannelClosed);
  });
}

TEST_P(ChannelRules, ValuesThatAreNeverReceivedAreDestroyed) {
  run([] {
    const auto shared = std::make_shared<int>();
    {
      Chan<std::shared_ptr<int>> channel(1);
      channel.send(shared);
      select(on_send(channel, shared, [] { ADD_FAILURE(); }), otherwise([] {}));
      EXPECT_EQ(shared.use_count(), 2);
    }
    EXPECT_EQ(shared.use_count(), 1);
  });
}

TEST_P(ChannelRules, SelectFallsBackOnlyWhenNothingIsReady) {
  run([] {
    Chan<int> channel(1);
    const auto poll = [&] {
      return static_cast<int>(select(on_recv(channel, [](auto) {}), otherwise([] {})));
    };
    EXPECT_EQ(poll(), 1);
    channel.send(1);
    EXPECT_EQ(poll(), 0);
    EXPECT_EQ(poll(), 1);
  });
}

TEST_P(ChannelRules, SelectChoosesEvenlyAmongReadyCases) {
  run([] {
    Chan<int> ready;
    Chan<int> never;
    ready.close();
    const auto ignore = [](auto) {};
    std::array<int, 4> taken{};
    for (int i = 0; i < 9000; ++i) {
      ++taken[select(on_recv(ready, ignore), on_recv(never, ignore), on_recv(ready, ignore),
                     on_recv(ready, ignore))];
    }
    EXPECT_EQ(taken[1], 0);
    for (const int index : {0, 2, 3}) EXPECT_NEAR(taken[index], 3000, 400);  // nine sigma
  });
}

TEST_P(ChannelRules, AfterNeverClosesEarly) {
  run([] {
    const auto start = Clock::now();
    EXPECT_FALSE(after(3ms).recv().has_value());
    EXPECT_GE(Clock::now() - start, 3ms);
  });
}

}  // namespace
}  // namespace stw::test
