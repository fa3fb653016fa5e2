// Pointers that only a plain thread, the inside of stw::blocking or the caller of stw::run has.
#include <pthread.h>
#include <stwlab/plain_thread.h>
#include <stwlab/runtime/collector_support.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

constexpr std::size_t kLength = 200;

// Runs `body` with no P, beside the caller.
using Host = void (*)(const std::function<void()>& body);

void on_plain_thread(const std::function<void()>& body) { std::thread(body).detach(); }

void on_deaf_thread(const std::function<void()>& body) {
  on_plain_thread([body] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    body();
  });
}

void inside_blocking(const std::function<void()>& body) {
  go([body] { blocking(body); });
}

class Guests : public RuntimeTest {
 protected:
  Guests() { config.verify_heap = true; }  // it poisons whatever is freed
  void SetUp() override { STW_SKIP_UNDER(Thread, kDefersSignals); }

  // The guest takes the only pointer to a list, and calls `wait` until there have been collections.
  void expect_kept_through(Host host, const std::function<void()>& wait) {
    run([&] {
      on_other_stack([&] { mailbox_ = make_list(kLength); });
      host([&] {
        const Link* list = mailbox_.exchange(nullptr);
        while (!collected_) wait();
        whole_ = is_whole_list(list, kLength);
        done_ = true;
      });
      while (mailbox_ != nullptr) sleep(1ms);
      for (int i = 0; i < 3; ++i) EXPECT_TRUE(gc::collect());
      blocking([&] {
        const std::lock_guard guard(mutex_);
        collected_ = true;
        changed_.notify_all();
      });
      while (!done_) sleep(1ms);
    });
    EXPECT_TRUE(whole_);
  }

  void wait_on_condition() {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [&] { return collected_.load(); });
  }

  static inline std::atomic<Link*> mailbox_;
  std::atomic<bool> collected_ = false;
  std::atomic<bool> done_ = false;
  bool whole_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
};
STW_INSTANTIATE(Guests, .policies = {"prologue"}, .procs = {2}, .collectors = kFreeingCollectors);

TEST_P(Guests, ABusyThreadKeepsItsObjects) {
  expect_kept_through(on_plain_thread, [] {});
}

TEST_P(Guests, ABusyThreadThatBlocksSignalsKeepsItsObjects) {
  expect_kept_through(on_deaf_thread, [] {});
}

TEST_P(Guests, AWaitingThreadKeepsItsObjects) {
  expect_kept_through(on_plain_thread, [&] { wait_on_condition(); });
}

TEST_P(Guests, BusyCodeInsideBlockingKeepsItsObjects) {
  expect_kept_through(inside_blocking, [] {});
}

TEST_P(Guests, ASleepInsideBlockingKeepsItsObjects) {
  expect_kept_through(inside_blocking, [] { usleep(20'000); });
}

TEST_P(Guests, APointerInFlightIsNeverLostAndNoSleepIsCutShort) {
  config.torture = true;
  std::atomic<int> cut_short = 0;
  run([&] {
    on_other_stack([&] { mailbox_ = make_list(kLength); });
    WaitGroup jugglers;
    const auto juggle = [&] {
      for (unsigned round = 0; !collected_; ++round) {
        Link* list = mailbox_.exchange(nullptr);
        if (round % 256 == 0 && usleep(1) != 0) ++cut_short;
        if (list != nullptr) mailbox_ = list;
      }
    };
    std::thread thread(juggle);
    jugglers.add();
    go([&] {
      blocking(juggle);
      jugglers.done();
    });
    for (int i = 0; i < 100; ++i) EXPECT_TRUE(gc::collect());
    collected_ = true;
    blocking([&] { thread.join(); });
    jugglers.wait();
    EXPECT_TRUE(is_whole_list(mailbox_, kLength));
  });
  EXPECT_EQ(cut_short, 0);
}

TEST_P(Guests, ThreadsComeAndGoWithTheirArguments) {
  STW_SKIP_UNDER(Address, "its pthread_create comes first, and keeps the argument out of sight");
  static std::atomic<int> whole_lists = 0;
  constexpr int kThreads = 30;
  run([&] {
    for (int i = 0; i < kThreads; ++i) {
      const auto check = [](void* list) -> void* {
        usleep(2000);
        if (is_whole_list(static_cast<Link*>(list), kLength)) ++whole_lists;
        return nullptr;
      };
      pthread_t thread{};
      on_other_stack([&] { pthread_create(&thread, nullptr, check, make_list(kLength)); });
      EXPECT_TRUE(gc::collect());
      blocking([&] { pthread_join(thread, nullptr); });
    }
  });
  EXPECT_EQ(whole_lists, kThreads);
}

TEST_P(Guests, AThreadCanChooseToRunThroughStops) {
  std::atomic<long> rounds = 0;
  std::thread thread([&] {
    run_through_stops();
    while (!done_) ++rounds;
  });
  run([&] {
    while (rounds == 0) sleep(1ms);
    rt::stop_the_world({}, [&](const rt::WorldStop&) {
      for (const long before = rounds; rounds == before;) sched_yield();
      collected_ = true;
    });
  });
  done_ = true;
  thread.join();
  EXPECT_TRUE(collected_);
}

TEST_P(Guests, ALocalOfTheCallerOfRunIsARoot) {
  Link* list = nullptr;
  run([&] {
    on_other_stack([&] { list = make_list(kLength); });
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(gc::collect());
    EXPECT_TRUE(is_whole_list(list, kLength));
  });
}

}  // namespace
}  // namespace stw::test
