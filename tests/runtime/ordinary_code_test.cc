// Ordinary C++ stays correct while it is stopped, preempted and moved between threads.
#include <immintrin.h>
#include <unistd.h>

#include <cfenv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <numeric>
#include <shared_mutex>
#include <sstream>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

// Gives every mechanism a chance: entry checks, loop polls and signals.
[[gnu::noipa]] void dawdle() {
  for (int call = 0; call < 20; ++call) checked_call();
  for (volatile int i = 0; i < 200;) i = i + 1;
}

void errno_survives(long id) {
  errno = static_cast<int>(1000 + id);
  dawdle();
  EXPECT_EQ(int{errno}, 1000 + id);
  close(-1);
  dawdle();
  EXPECT_EQ(int{errno}, EBADF);
}

struct SlowToUnwind {
  int expected_in_flight;
  ~SlowToUnwind() {
    dawdle();
    EXPECT_EQ(std::uncaught_exceptions(), expected_in_flight);
  }
};

void exceptions_survive(long id) {
  try {
    try {
      const SlowToUnwind guard{1};
      throw id;
    } catch (...) {
      const SlowToUnwind guard{1};
      dawdle();
      throw;
    }
  } catch (long caught) {
    const SlowToUnwind guard{0};
    EXPECT_EQ(caught, id);
  }
  EXPECT_FALSE(std::current_exception());
}

template <class Lock>
void lock_excludes(long) {
  static Lock lock;
  static long counter = 0;
  const std::lock_guard hold(lock);
  const long before = counter++;
  dawdle();
  EXPECT_EQ(counter, before + 1);
}

struct FileLock {
  void lock() {
    flockfile(file);
    ++hand_overs;
  }
  void unlock() {
    ++hand_overs;
    funlockfile(file);
  }

  std::FILE* file = std::fopen("/dev/null", "w");
  std::atomic<long> hand_overs = 0;  // ThreadSanitizer does not see flockfile order its holders
};

void recursive_mutex_keeps_its_owner(long id) {
  static std::recursive_mutex outer;
  const std::lock_guard hold(outer);
  dawdle();
  ASSERT_TRUE(outer.try_lock());
  lock_excludes<std::recursive_mutex>(id);
  outer.unlock();
}

void call_once_runs_its_own_callable(long id) {
  std::once_flag flag;
  long ran = -1;
  std::call_once(flag, [&] { dawdle(), ran = id; });
  EXPECT_EQ(ran, id);
}

[[gnu::noipa]] double sum_of_pairs(int pairs, ...) {
  va_list arguments;
  va_start(arguments, pairs);
  double sum = 0;
  for (int i = 0; i < pairs; ++i, dawdle()) {
    sum += va_arg(arguments, int);
    sum += va_arg(arguments, double);
  }
  va_end(arguments);
  return sum;
}

void varargs_survive(long id) {
  const auto x = static_cast<double>(id);
  EXPECT_EQ(sum_of_pairs(9, 1, x, 2, x, 3, x, 4, x, 5, x, 6, x, 7, x, 8, x, 9, x), 45 + 9 * x);
}

void variable_length_arrays_survive(long id) {
  const long length = 100 + id * 1000;
  long values[length];
  std::fill_n(values, length, id);
  dawdle();
  EXPECT_EQ(std::accumulate(values, values + length, 0L), id * length);
}

// In both add_often the values are in registers at the entry check and all through the loop.
[[gnu::noipa, gnu::target("avx2")]] __m256i add_often(__m256i step, long times) {
  __m256i sum = step;
  for (long i = 1; i < times; ++i) {
    sum = _mm256_add_epi64(sum, step);
    asm volatile("" : "+x"(sum));
  }
  return sum;
}

[[gnu::target("avx2")]] void check_vectors(long id) {
  const __m256i sum = add_often(_mm256_set_epi64x(id + 3, id + 2, id + 1, id), 5000);
  for (int lane = 0; lane < 4; ++lane) EXPECT_EQ(sum[lane], (id + lane) * 5000);
}

void vectors_survive(long id) {
  if (__builtin_cpu_supports("avx2")) check_vectors(id);
}

[[gnu::noipa]] long double add_often(long double step, long times) {
  long double sum = 0;
  for (long i = 0; i < times; ++i) sum += step;
  return sum;
}

void long_doubles_survive(long id) {
  const long double step = id + 1 + 0x1p-45L;  // the sum needs more bits than a double has
  EXPECT_TRUE(add_often(step, 2048) == step * 2048);
}

void the_rounding_mode_survives(long id) {
  const int mode = id % 2 == 0 ? FE_UPWARD : FE_DOWNWARD;
  std::fesetround(mode);
  dawdle();
  EXPECT_EQ(std::fegetround(), mode);
  EXPECT_EQ(_MM_GET_ROUNDING_MODE(), id % 2 == 0 ? _MM_ROUND_UP : _MM_ROUND_DOWN);
  std::fesetround(FE_TONEAREST);
}

void malloc_and_callbacks_work(long id) {
  std::vector<long> values(200 + id * 50);
  std::iota(values.rbegin(), values.rend(), id);
  std::qsort(values.data(), values.size(), sizeof(long), [](const void* a, const void* b) {
    return static_cast<int>(*static_cast<const long*>(a) - *static_cast<const long*>(b));
  });
  EXPECT_EQ(values.front(), id);
  EXPECT_TRUE(std::is_sorted(values.begin(), values.end()));
}

void stdio_works(long id) {
  static std::FILE* const shared = std::fopen("/dev/null", "w");
  std::array<char, 64> text{};
  const int length = std::snprintf(text.data(), text.size(), "%ld %.1Lf", id, 0.5L);
  EXPECT_EQ(std::fprintf(shared, "%s", text.data()), length);
  std::ostringstream stream;
  stream << id << ' ' << 0.5;
  EXPECT_EQ(stream.str(), text.data());
}

[[gnu::noipa]] long sum_recursively(long depth) {
  const volatile long kept = depth;
  return depth == 0 ? 0 : sum_recursively(depth - 1) + kept;
}

void deep_recursion_works(long id) {
  const long depth = 2000 * (id + 1);
  EXPECT_EQ(sum_recursively(depth), depth * (depth + 1) / 2);
}

class OrdinaryCode : public RuntimeTest {
 protected:
  static constexpr long kGoroutines = 10;

  OrdinaryCode() {
    config.time_slice = 20us;
    config.sysmon_period = 10us;
    config.torture = true;
  }

  // Repeats each check in many goroutines, until it has lived through a few stops.
  void repeat(std::initializer_list<void (*)(long id)> checks) {
    run([&] {
      for (const auto check : checks) {
        std::atomic<int> stops = 0;
        in_parallel(kGoroutines + 1, [&](long id) {
          for (; id == kGoroutines && stops < 3; ++stops) sleep(300us), gc::collect();
          for (; id < kGoroutines && stops < 3 && !HasFailure(); yield()) {
            for (int i = 0; i < 8; ++i) check(id);
          }
        });
      }
    });
  }
};
STW_INSTANTIATE(OrdinaryCode);

TEST_P(OrdinaryCode, KeepsErrnoAndExceptions) { repeat({errno_survives, exceptions_survive}); }

TEST_P(OrdinaryCode, KeepsRegistersAndFrames) {
  repeat({varargs_survive, variable_length_arrays_survive, vectors_survive, long_doubles_survive,
          the_rounding_mode_survives, deep_recursion_works});
}

TEST_P(OrdinaryCode, StartsWithTheDefaultRoundingMode) {
  config.wait_for_goroutines = true;
  run([] {
    // The second goroutine takes over the stack of the first.
    go([] {
      go([] {
        EXPECT_EQ(std::fegetround(), FE_TONEAREST);
        EXPECT_EQ(_MM_GET_ROUNDING_MODE(), _MM_ROUND_NEAREST);
      });
      std::fesetround(FE_UPWARD);
    });
  });
}

TEST_P(OrdinaryCode, UsesTheCLibrary) {
  repeat({malloc_and_callbacks_work, stdio_works, call_once_runs_its_own_callable});
}

TEST_P(OrdinaryCode, UsesStandardLocks) {
  // A stop may catch the owner while another thread sleeps on the lock, and is then given up.
  config.deadline = 5ms;
  repeat({lock_excludes<std::mutex>, lock_excludes<std::shared_mutex>, lock_excludes<FileLock>,
          recursive_mutex_keeps_its_owner});
}

TEST_P(OrdinaryCode, InitialisesOnceThoughTheInitialiserIsSlow) {
  config.deadline = 5ms;
  std::atomic<int> statics = 0;
  std::atomic<int> onces = 0;
  std::once_flag flag;
  const auto initialise = [](std::atomic<int>& count) {
    for (int i = 0; i < 2000; ++i) dawdle();
    return ++count;
  };
  run([&] {
    in_parallel(kGoroutines, [&](long) {
      static const int value = initialise(statics);
      EXPECT_EQ(value, 1);
      std::call_once(flag, initialise, onces);
      EXPECT_EQ(onces, 1);
    });
  });
  EXPECT_EQ(statics, 1);
}

}  // namespace
}  // namespace stw::test
