#include <mutex>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

STW_TEST_SUITE(Sync, .policies = kNoneAndAdaptive);

TEST_P(Sync, MutexExcludes) {
  run([] {
    Mutex mutex;
    long total = 0;
    in_parallel(12, [&](long) {
      for (int i = 0; i < 2000; ++i) {
        const std::lock_guard hold(mutex);
        const long before = total;
        if (i % 64 == 0) yield();
        total = before + 1;
      }
    });
    EXPECT_EQ(total, 12 * 2000);
  });
}

TEST_P(Sync, TryLockFailsOnlyWhileTheMutexIsHeld) {
  run([] {
    Mutex mutex;
    ASSERT_TRUE(mutex.try_lock());
    in_parallel(2, [&](long) { EXPECT_FALSE(mutex.try_lock()); });
    mutex.unlock();
    EXPECT_TRUE(mutex.try_lock());
  });
}

TEST_P(Sync, AGreedyOwnerDoesNotStarveAWaiter) {
  run([] {
    Mutex mutex;
    bool served = false;
    mutex.lock();
    go([&] {
      const std::lock_guard hold(mutex);
      served = true;
    });
    while (!served) {
      sleep(200us);
      mutex.unlock();
      mutex.lock();
    }
    mutex.unlock();
  });
}

TEST_P(Sync, WaitGroupReleasesEveryWaiterAndCanBeUsedAgain) {
  run([] {
    WaitGroup group;
    group.wait();
    for (int round = 0; round < 100; ++round) {
      std::atomic<int> finished = 0;
      group.add(4);
      in_parallel(8, [&](long i) {
        if (i % 2 == 0) {
          ++finished;
          group.done();
        } else {
          group.wait();
          EXPECT_EQ(finished, 4);
        }
      });
    }
  });
}

TEST_P(Sync, AWaitGroupMayBeFreedAsSoonAsItsWaitReturns) {
  run([] {
    for (int round = 0; round < 5000; ++round) {
      const auto group = std::make_unique<WaitGroup>();
      group->add();
      go([shared = group.get()] { shared->done(); });
      group->wait();
    }
    EXPECT_THROW(WaitGroup().done(), std::logic_error);
  });
}

}  // namespace
}  // namespace stw::test
