// The locks and waits of libc and libstdc++ stay correct, and let every goroutine make progress.
#include <link.h>
#include <semaphore.h>
#include <threads.h>

#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>

#include "runtime/scheduler/machine.h"
#include "tests/runtime/foreign_library.h"
#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

using Callback = void (*)();

void under_mutex(Callback callback) {
  static std::mutex mutex;
  const std::lock_guard hold(mutex);
  callback();
}

void under_spin_lock(Callback callback) {
  static pthread_spinlock_t lock;
  [[maybe_unused]] static const int ready = pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
  pthread_spin_lock(&lock);
  callback();
  pthread_spin_unlock(&lock);
}

void under_c11_mutex(Callback callback) {
  static mtx_t lock;
  [[maybe_unused]] static const int ready = mtx_init(&lock, mtx_recursive);
  EXPECT_EQ(mtx_lock(&lock), thrd_success);
  callback();
  EXPECT_EQ(mtx_unlock(&lock), thrd_success);
}

void under_loader_lock(Callback callback) {
  dl_iterate_phdr(
      [](dl_phdr_info*, std::size_t, void* erased) {
        (*static_cast<Callback*>(erased))();
        return 1;
      },
      static_cast<void*>(&callback));
}

void under_stream_lock(Callback callback) {
  static std::atomic<Callback> current;
  current = callback;
  static std::FILE* const stream = [] {
    cookie_io_functions_t functions{};
    functions.write = [](void*, const char*, std::size_t bytes) {
      current.load()();
      return static_cast<ssize_t>(bytes);
    };
    std::FILE* file = fopencookie(nullptr, "w", functions);
    std::setvbuf(file, nullptr, _IONBF, 0);
    return file;
  }();
  EXPECT_EQ(std::fputc('x', stream), 'x');
}

constexpr std::array kLocks = {under_mutex,
                               under_spin_lock,
                               under_c11_mutex,
                               under_loader_lock,
                               under_stream_lock,
                               foreign::call_under_mutex,
                               foreign::call_under_spin_lock};

class ForeignLocks : public RuntimeTest {
 protected:
  ForeignLocks() {
    config.time_slice = 100us;
    config.deadline = 5ms;  // a stop may catch the owner while another thread sleeps on the lock
  }
};
STW_INSTANTIATE(ForeignLocks, .policies = {"prologue", "adaptive"}, .procs = {1, 2});

// Nobody yields, and nearly every check is under the lock: only the unlock can end a slice.
TEST_P(ForeignLocks, ExcludeAndEndAnOverdueSliceAtTheUnlock) {
  static std::atomic<int> inside;
  const Callback exclusive = [] {
    const long thread = thread_number();
    EXPECT_EQ(++inside, 1);
    for (int call = 0; call < 500; ++call) checked_call();
    --inside;
    EXPECT_EQ(thread_number(), thread);
  };
  run([&] {
    for (const auto under_lock : kLocks) {
      constexpr long kGoroutines = 4;
      std::atomic<long> started = 0;
      std::atomic<bool> done = false;
      in_parallel(kGoroutines + 1, [&](long id) {
        if (id == kGoroutines) {
          await([&] { return started == kGoroutines; });
          gc::collect();
          done = true;
          return;
        }
        for (++started; !done;) under_lock(exclusive);
      });
    }
  });
}

STW_TEST_SUITE(LockHolder, .policies = {"prologue"}, .procs = {1});

TEST_P(LockHolder, KeepsItsSliceUntilTheUnlockAndNoLonger) {
  config.time_slice = 100us;
  run([] {
    const rt::Processor& p = *rt::current_processor();
    std::mutex mutex;
    mutex.lock();
    const std::uint64_t slice = p.slice;
    while (!p.slice_is_over()) checked_call();
    for (int call = 0; call < 1000; ++call) checked_call();
    const std::uint64_t before_unlock = p.slice;
    mutex.unlock();
    const std::uint64_t after_unlock = p.slice;
    EXPECT_EQ(before_unlock, slice);
    EXPECT_GT(after_unlock, slice);
  });
}

TEST_P(LockHolder, CannotStarveTheGoroutineThatItWaitsFor) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  std::atomic<bool> done = false;
  run([&] {
    std::mutex mutex;
    const std::lock_guard hold(mutex);
    go([&] { done = true; });
    call_until(done);
  });
}

// With one P, each wait ends only if its thread lets the other goroutine have that P.
class ForeignWaits : public RuntimeTest {
 protected:
  template <class Wait, class Release>
  static void expect_release(Wait wait, Release release) {
    std::atomic<bool> released = false;
    in_parallel(2, [&](long id) {
      if (id == 0) {
        const long thread = thread_number();
        wait();
        EXPECT_TRUE(released);
        EXPECT_EQ(thread_number(), thread);
      } else {
        sleep(1ms);
        gc::collect();
        released = true;
        release();
      }
    });
  }
};
STW_INSTANTIATE(ForeignWaits, .policies = {"none", "prologue", "adaptive"}, .procs = {1});

TEST_P(ForeignWaits, OnConditionsAndSemaphoresPassThePOn) {
  run([] {
    std::mutex mutex;
    std::condition_variable changed;
    int turn = 0;
    const auto next_turn = [&] {
      const std::lock_guard hold(mutex);
      ++turn;
      changed.notify_one();
    };
    expect_release(
        [&] {
          std::unique_lock held(mutex);
          changed.wait(held, [&] { return turn == 1; });
        },
        next_turn);
    expect_release(
        [&] {
          std::unique_lock held(mutex);
          EXPECT_TRUE(changed.wait_for(held, 30s, [&] { return turn == 2; }));
        },
        next_turn);

    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    expect_release([&] { EXPECT_EQ(sem_wait(&semaphore), 0); }, [&] { sem_post(&semaphore); });
  });
}

TEST_P(ForeignWaits, OfEveryOtherKindPassThePOn) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  run([this] {
    std::atomic<int> flag = 0;
    expect_release([&] { flag.wait(0); }, [&] { flag = 1, flag.notify_all(); });
    std::latch latch(1);
    expect_release([&] { latch.wait(); }, [&] { latch.count_down(); });
    std::barrier<> barrier(2);
    expect_release([&] { barrier.arrive_and_wait(); }, [&] { barrier.arrive_and_drop(); });
    std::binary_semaphore permit(0);
    expect_release([&] { permit.acquire(); }, [&] { permit.release(); });
    std::promise<int> promise;
    std::future<int> future = promise.get_future();
    expect_release([&] { EXPECT_EQ(future.get(), 7); }, [&] { promise.set_value(7); });

    pthread_barrier_t posix_barrier;
    pthread_barrier_init(&posix_barrier, nullptr, 2);
    const auto arrive = [&] { pthread_barrier_wait(&posix_barrier); };
    expect_release(arrive, arrive);

    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    const timespec far_off{.tv_sec = std::time(nullptr) + 60, .tv_nsec = 0};
    const auto wait_with_limit = [&] {
      // Only a policy's own signals may cut it short.
      while (sem_timedwait(&semaphore, &far_off) != 0) EXPECT_TRUE(policy_is({"adaptive"}));
    };
    expect_release(wait_with_limit, [&] { sem_post(&semaphore); });

    std::thread thread([&] { sem_wait(&semaphore); });
    expect_release([&] { thread.join(); }, [&] { sem_post(&semaphore); });
  });
}

TEST_P(ForeignWaits, ForInputPassThePOnInTheEnd) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  run([] {
    std::array<int, 2> ends;
    ASSERT_EQ(pipe(ends.data()), 0);
    char byte = 0;
    expect_release([&] { EXPECT_EQ(read(ends[0], &byte, 1), 1); },
                   [&] { EXPECT_EQ(write(ends[1], "y", 1), 1); });
    EXPECT_EQ(byte, 'y');
  });
}

TEST_P(ForeignWaits, ForALockWhoseOwnerIsParkedEnd) {
  STW_SKIP_UNDER(Thread, kDefersSignals);
  static int inside;
  static int entries;
  run([] {
    for (const auto under_lock : kLocks) {
      in_parallel(3, [&](long) {
        under_lock([] {
          EXPECT_EQ(++inside, 1);
          sleep(200us);
          --inside;
          ++entries;
        });
      });
    }
  });
  EXPECT_EQ(entries, 3 * static_cast<int>(kLocks.size()));
}

TEST_P(ForeignWaits, ForASlowInitialiserShareOneThread) {
  constexpr long kWaiters = 200;
  std::atomic<long> arrived = 0;
  const Result result = run([&] {
    in_parallel(kWaiters, [&](long) {
      ++arrived;
      static const long value = (await([&] { return arrived == kWaiters; }), 42);
      EXPECT_EQ(value, 42);
    });
  });
  EXPECT_LT(result.metrics.at("threads"), 10);
}

STW_TEST_SUITE(ForeignWaitInAStop, .policies = {"prologue"}, .procs = {2});

TEST_P(ForeignWaitInAStop, StillHoldsItUpWhileNobodyNeedsItsP) {
  config.deadline = 20ms;
  const Result result = run([] {
    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<bool> waiting = false;
    bool done = false;
    in_parallel(2, [&](long id) {
      if (id == 0) {
        std::unique_lock held(mutex);
        waiting = true;
        while (!done) changed.wait(held);
        return;
      }
      while (!waiting) checked_call();
      std::unique_lock held(mutex);  // free only once the other is inside its wait
      gc::collect();
      done = true;
      changed.notify_one();
    });
  });
  ASSERT_FALSE(result.stops.empty());
  EXPECT_TRUE(result.stops[0].timed_out);
}

STW_TEST_SUITE(AfterTheRun, .policies = {"prologue", "signal"}, .procs = {2});

// Leaves behind a goroutine that spends nearly all its time under the lock, with a gap open.
template <class Lock>
void keep_transferring(Lock& lock, std::atomic<long>& gap) {
  static std::atomic<bool> started;
  go([&] {
    for (;;) {
      const std::lock_guard hold(lock);
      ++gap;
      started = true;
      for (int call = 0; call < 100; ++call) checked_call();
      --gap;
    }
  });
  while (!started) checked_call();
}

TEST_P(AfterTheRun, ARunningGoroutineHasLeftItsCriticalSection) {
  static std::mutex mutex;
  static std::atomic<long> gap;
  run([] { keep_transferring(mutex, gap); });
  ASSERT_TRUE(mutex.try_lock());
  EXPECT_EQ(gap, 0);
  mutex.unlock();
}

TEST_P(AfterTheRun, SoHasOneUnderOurOwnMutex) {
  static Mutex mutex;
  static std::atomic<long> gap;
  run([] { keep_transferring(mutex, gap); });
  EXPECT_EQ(gap, 0);
}

TEST_P(AfterTheRun, ALockThatAFrozenGoroutineHoldsCanBeTaken) {
  static Mutex ours;
  static std::mutex standard;
  static std::atomic<bool> held;
  run([] {
    go([] {
      const std::lock_guard hold_ours(ours);
      // ThreadSanitizer would report the second owner.
      if (!kThreadSanitizer) standard.lock();
      held = true;
      sleep(1h);
    });
    await([] { return held.load(); });
  });
  for (int time = 0; time < 2; ++time) {
    EXPECT_NO_THROW({
      const std::lock_guard hold_ours(ours);
      const std::lock_guard hold_standard(standard);
    });
  }
}

}  // namespace
}  // namespace stw::test
