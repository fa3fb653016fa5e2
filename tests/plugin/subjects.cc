#include "tests/plugin/subjects.h"

#include <stwlab/detail/attributes.h>

#include <csetjmp>
#include <initializer_list>
#include <iterator>
#include <limits>

namespace stw::testing {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

// Makes no call, even at -O0.
STW_INLINE uint64_t step(uint64_t hash, uint64_t value) {
  steps_taken = steps_taken + 1;
  return hash * 31 + value;
}

template <class T>
STW_INLINE T hidden(T value) {
  asm("" : "+r"(value));
  return value;
}

// Counted loops. Each ends at, or crosses, a value where a strip's limit can wrap.

template <class T, T kEnd, int kStep>
uint64_t until_equal(int64_t n) {
  uint64_t hash = 0;
  const T end = hidden(kEnd);
  for (auto i = static_cast<T>(end - n * kStep); i != end; i += static_cast<T>(kStep)) {
    hash = step(hash, i);
  }
  return hash;
}

template <class T, T kEnd, int kStep>
uint64_t until_past(int64_t n) {
  uint64_t hash = 0;
  const T end = hidden(kEnd);
  for (auto i = static_cast<T>(end - n * kStep + (kStep > 0 ? kStep - 1 : 0));
       kStep > 0 ? i <= end : i > end; i += static_cast<T>(kStep)) {
    hash = step(hash, i);
  }
  return hash;
}

uint64_t variable_step(int64_t n) {
  uint64_t hash = 0;
  for (const int64_t size : {hidden(7), hidden(-7)}) {
    for (int64_t i = 0; i != n / 2 * size; i += size) hash = step(hash, i);
  }
  return hash;
}

// The counter never reaches its bound: it stands still, or steps over it.
uint64_t missed_bound(int64_t n) {
  uint64_t hash = 0;
  for (const uint32_t size : {hidden(0U), hidden(2U)}) {
    const uint64_t enough = steps_taken + n / 2;
    for (uint32_t i = 1; i != hidden(8U) && steps_taken < enough; i += size) hash = step(hash, i);
  }
  return hash;
}

uint64_t early_exit(int64_t n) {
  uint64_t hash = 0;
  int64_t i = 0;
  for (const int64_t most = hidden(2 * n); i < most; ++i) {
    if (hidden(i) == n) break;
    hash = step(hash, i);
  }
  return hash + i;
}

// Nests, in which no one loop is long.

uint64_t short_inner_loop(int64_t n) {
  uint64_t hash = 0;
  for (int64_t i = 0; i < n / 20; ++i) {
    for (int j = 0; j < 20; ++j) hash = step(hash, j);
  }
  return hash;
}

uint64_t short_counted_inner_loop(int64_t n) {
  uint64_t hash = 0;
  for (int64_t i = 0; i < n / 20; ++i) {
    for (int j = 0, end = hidden(20); j < end; ++j) hash = step(hash, j);
  }
  return hash;
}

uint64_t nest_of_short_loops(int64_t) {
  uint64_t hash = 0;
  for (int i = 0; i < 20; ++i) {
    for (int j = 0; j < 20; ++j) {
      for (int k = 0; k < 20; ++k) hash = step(hash, i + j + k);
    }
  }
  return hash;
}

// Other ways to write a cycle.

uint64_t uncounted(int64_t n) {
  uint64_t hash = 0;
  while ((n = hidden(n)) > 0) hash = step(hash, n--);
  return hash;
}

uint64_t irreducible(int64_t n) {
  uint64_t hash = 0;
  if (hidden(n) % 2 != 0) goto odd;
even:
  if (n <= 0) return hash;
  hash = step(hash, n--);
odd:
  hash = step(hash, 3 * n--);
  goto even;
}

uint64_t state_machine(int64_t n) {
  uint64_t hash = 0;
  for (int state = 0;;) {
    switch (state) {
      case 0: state = n-- > 0 ? 1 + static_cast<int>(hash % 3) : 4; break;
      case 1: hash = step(hash, 1), state = 0; break;
      case 2: hash = step(hash, n), state = 0; break;
      case 3: hash = step(hash, 5), state = 0; break;
      default: return hash;
    }
  }
}

uint64_t computed_goto(int64_t n) {
  static void* const kNext[] = {&&add, &&subtract, &&done};
  uint64_t hash = 0;
  goto* kNext[n > 0 ? n % 2 : 2];
add:
  hash = step(hash, n--);
  goto* kNext[n > 0 ? hash % 2 : 2];
subtract:
  hash = step(hash, -n--);
  goto* kNext[n > 0 ? hash % 2 : 2];
done:
  return hash;
}

uint64_t through_catch(int64_t n) {
  uint64_t hash = 0;
again:
  try {
    if (n > 0) throw n--;
  } catch (int64_t value) {
    hash = step(hash, value);
    goto again;
  }
  return hash;
}

uint64_t through_longjmp(int64_t n) {
  static std::jmp_buf again;
  volatile uint64_t hash = 0;
  volatile int64_t left = n;
  setjmp(again);
  if (left == 0) return hash;
  hash = step(hash, left);
  left = left - 1;
  std::longjmp(again, 1);
}

uint64_t recurse(int64_t n, uint64_t hash) { return n == 0 ? hash : recurse(n - 1, step(hash, n)); }
uint64_t tail_recursion(int64_t n) { return recurse(n, 0); }

// Calls.

__attribute__((noipa)) uint64_t checked_step(uint64_t hash) { return step(hash, 1); }
STW_UNCHECKED uint64_t unchecked_step(uint64_t hash) { return step(hash, 2); }

uint64_t checked_calls(int64_t n) {
  uint64_t hash = 0;
  while (n-- > 0) hash = checked_step(hash);
  return hash;
}

uint64_t unchecked_calls(int64_t n) {
  uint64_t hash = 0;
  while (n-- > 0) hash = unchecked_step(hash);
  return hash;
}

uint64_t rare_checked_calls(int64_t n) {
  uint64_t hash = 0;
  while (n-- > 0) hash = hidden(n) == 3 ? checked_step(hash) : step(hash, n);
  return hash;
}

// At -O0 and -O2 alike, a leaf keeps these below its stack pointer.
uint64_t red_zone(int64_t n) {
  volatile uint64_t slots[8] = {};
  for (int64_t i = 0; i < n; ++i) slots[i % 8] = step(slots[(i + 1) % 8], i);
  return slots[0] ^ slots[7];
}

// Here a frame's address comes from %rbp, and elsewhere from %rsp.
uint64_t variable_frame(int64_t n) {
  volatile uint64_t slots[1 + n % 8];
  slots[0] = 0;
  for (int64_t i = 0; i < n; ++i) slots[0] = step(slots[0], i);
  return slots[0];
}

// With optimisation, the sums stay in SSE and x87 registers across the polls.
uint64_t floating_point(int64_t n) {
  double sse = 0;
  long double x87 = 0;
  for (int64_t i = 0; i < n; ++i) {
    sse += static_cast<double>(step(1, i));
    x87 += sse;
  }
  return static_cast<uint64_t>(x87);
}

uint64_t vectorised(int64_t n) {
  static int32_t values[1 << 15];
  for (int64_t i = 0; i < n; ++i) values[i] = static_cast<int32_t>(i * 3);
  uint32_t total = 0;
  for (int64_t i = 0; i < n; ++i) total += values[i];
  return total;
}

uint64_t known_short(int64_t) {
  uint64_t hash = 0;
#pragma GCC unroll 1
  for (int i = 0; i < 10; ++i) hash = step(hash, i);
  return hash;
}

STW_UNCHECKED inline uint64_t unchecked_loop(int64_t n) {
  uint64_t hash = 0;
  while (n > 0) hash = step(hash, n--);
  return hash;
}
uint64_t calls_unchecked_loop(int64_t n) { return unchecked_loop(n); }

uint64_t calls_template(int64_t n) { return shared_template(n); }

template <class T>
constexpr T kMax = std::numeric_limits<T>::max();
template <class T>
constexpr T kMin = std::numeric_limits<T>::min();

constexpr Subject kSubjects[] = {
    {"counted", until_equal<int64_t, 0, 1>, true},
    {"up_to_int_max", until_equal<int32_t, kMax<int32_t>, 1>, true},
    {"down_to_int_min", until_equal<int32_t, kMin<int32_t>, -3>, true},
    {"up_to_long_max", until_equal<int64_t, kMax<int64_t>, 24>, true},
    {"up_through_zero", until_equal<uint32_t, 1000, 1>, true},
    {"down_through_zero", until_equal<uint64_t, kMax<uint64_t> - 1000, -2>, true},
    {"up_through_sign_bit", until_equal<uint32_t, (1U << 31) + 1000, 1>, true},
    {"narrow_counter", until_equal<std::uint16_t, 1000, 1>, true},
    {"past_int_max", until_past<int32_t, kMax<int32_t> - 3, 3>, true},
    {"past_unsigned_max", until_past<uint32_t, kMax<uint32_t> - 5, 5>, true},
    {"down_past_zero", until_past<uint64_t, 0, -1>, true},
    {"down_past_long_min", until_past<int64_t, kMin<int64_t> + 4, -4>, true},
    {"variable_step", variable_step, true},
    {"missed_bound", missed_bound, true},
    {"early_exit", early_exit, true},
    {"short_inner_loop", short_inner_loop, true},
    {"short_counted_inner_loop", short_counted_inner_loop, true},
    {"nest_of_short_loops", nest_of_short_loops, true},
    {"uncounted", uncounted, true},
    {"irreducible", irreducible, true},
    {"state_machine", state_machine, true},
    {"computed_goto", computed_goto, true},
    {"through_catch", through_catch, true},
    {"through_longjmp", through_longjmp, true},
    {"tail_recursion", tail_recursion, true},
    {"checked_calls", checked_calls, true},
    {"unchecked_calls", unchecked_calls, true},
    {"rare_checked_calls", rare_checked_calls, true},
    {"red_zone", red_zone, true},
    {"variable_frame", variable_frame, true},
    {"floating_point", floating_point, true},
    {"vectorised", vectorised, false},
    {"known_short", known_short, false},
    {"calls_unchecked_loop", calls_unchecked_loop, false},
    {"calls_template", calls_template, false},
};

__attribute__((constructor)) void announce() { register_subjects(kSubjects, std::size(kSubjects)); }

}  // namespace
}  // namespace stw::testing
