// A run in which nothing can release what the goroutines wait for is a deadlock, and no other is.
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <condition_variable>
#include <csignal>
#include <future>
#include <mutex>

#include "runtime/platform/sleeping_call.h"
#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

// Longer than two periods of the supervisor's watch.
constexpr auto kLongWait = 250ms;

[[gnu::noipa]] void await_condition() {
  std::mutex mutex;
  std::condition_variable never;
  std::unique_lock held(mutex);
  never.wait(held, [] { return false; });
}

[[gnu::noipa]] void await_future() {
  std::promise<int> never;
  never.get_future().get();
}

[[gnu::noipa]] void spin_on_own_lock() {
  pthread_spinlock_t lock;
  pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
  pthread_spin_lock(&lock);
  pthread_spin_lock(&lock);
  checked_call();
}

[[gnu::noipa]] int park_in_initialiser() {
  static const int value = *Chan<int>().recv();
  return value;
}

[[gnu::noipa]] void park_with_mutex() {
  std::mutex mutex;
  const std::lock_guard hold(mutex);
  Chan<int>().recv();
}

class Deadlock : public RuntimeTest {
 protected:
  Deadlock() { config.wait_for_goroutines = true; }

  void expect_report(const std::function<void()>& main, std::initializer_list<const char*> parts) {
    const std::string error = run_to_failure(main).error;
    EXPECT_TRUE(contains(error, "deadlock"));
    for (const char* part : parts) EXPECT_TRUE(contains(error, part));
  }
};
STW_INSTANTIATE(Deadlock, .policies = {"prologue", "adaptive"}, .procs = {2});

TEST_P(Deadlock, OnWaitsOfEveryKindShowsEachStack) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  expect_report(
      [] {
        go(await_condition);
        go(await_future);
        go(spin_on_own_lock);
        go(park_in_initialiser);
        go(park_in_initialiser);
        go(park_with_mutex);
        go("joiner", [] {
          std::thread stuck(await_condition);
          blocking([&] { stuck.join(); });
        });
      },
      {"await_condition", "await_future", "spin_on_own_lock", "park_in_initialiser",
       "park_with_mutex", "joiner", "deadlock_test.cc:"});
}

TEST_P(Deadlock, InsideBlockingIsOneToo) {
  expect_report([] { go([] { blocking(await_condition); }); }, {"await_condition"});
}

TEST_P(Deadlock, IsSeenWhileStopsAreForced) {
  config.stops = kMaxStops;
  config.gap = 200us;
  config.duration = 2s;
  expect_report([] { go(await_condition); }, {"await_condition"});
}

TEST_P(Deadlock, IsSeenAtTheEndOfAShortRun) {
  config.duration = 20ms;
  expect_report(
      [] {
        static std::atomic<long> thread;
        go([] {
          thread = thread_number();
          await_condition();
        });
        await([] {
          const auto call = rt::sleeping_call_of(static_cast<pid_t>(thread));
          return call && call->is_futex_wait();
        });
      },
      {"await_condition"});
}

// The only goroutine sleeps on a semaphore, which something else is going to post.
class NoDeadlock : public RuntimeTest {
 protected:
  static inline sem_t* semaphore;

  void expect_wake_up(void (*arrange)()) {
    void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    semaphore = static_cast<sem_t*>(page);
    sem_init(semaphore, between_processes ? 1 : 0, 0);
    const Result result = run([&] {
      arrange();
      while (sem_wait(semaphore) != 0) continue;
    });
    EXPECT_EQ(result.outcome, Outcome::kOk);
  }

  static void post_later() {
    std::this_thread::sleep_for(kLongWait);
    sem_post(semaphore);
  }

  bool between_processes = false;
};
STW_INSTANTIATE(NoDeadlock, .policies = {"prologue"}, .procs = {2});

TEST_P(NoDeadlock, WhileAPlainThreadIsAlive) {
  expect_wake_up([] { std::thread(post_later).detach(); });
}

TEST_P(NoDeadlock, WhileAGoroutineSleeps) {
  expect_wake_up([] {
    go([] {
      sleep(kLongWait);
      sem_post(semaphore);
    });
  });
}

TEST_P(NoDeadlock, WhileAnAlarmIsSet) {
  expect_wake_up([] {
    std::signal(SIGALRM, [](int) { sem_post(semaphore); });
    ualarm(std::chrono::microseconds(kLongWait).count(), 0);
  });
}

TEST_P(NoDeadlock, WhileAnotherProcessSharesTheLock) {
  between_processes = true;
  expect_wake_up([] {
    if (fork() != 0) return;
    post_later();
    _exit(0);
  });
  wait(nullptr);
}

}  // namespace
}  // namespace stw::test
