// Runs a test's body on the runtime, once for each policy, number of Ps and collector.
//
//   STW_TEST_SUITE(Channels);  // every policy; 1, 2 and 8 Ps; boehm
//   STW_TEST_SUITE(Heap, .policies = {"adaptive"}, .procs = {2}, .collectors = kEveryCollector);
//
//   TEST_P(Channels, DeliverInOrder) {
//     config.time_slice = 50us;
//     const Result result = run([] { ... });
//   }
//
// A process can start the runtime once, so run these through CTest or with a --gtest_filter that
// picks one test.
#pragma once

#include <gtest/gtest.h>
#include <stwlab/goroutine.h>
#include <stwlab/run.h>

#include <chrono>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace stw::test {

using namespace std::chrono_literals;

struct Cell {
  std::string preempt;
  int procs = 0;
  std::string gc;
};

inline const std::vector<std::string> kEveryPolicy;
inline const std::vector<std::string> kEveryCollector;

struct Matrix {
  std::vector<std::string> policies = kEveryPolicy;
  std::vector<int> procs = {1, 2, 8};
  std::vector<std::string> collectors = {"boehm"};
};

// The builds that a test file has, with commas between them, and the one that this is. A test
// that loads whichever it needs has none of its own.
struct Builds {
  std::string_view all;
  std::string_view own;
};

// The cells of `matrix` that are this build's to run. A policy whose own instrumentation is not
// among the builds goes to one that it can run all the same.
std::vector<Cell> cells(Builds builds, const Matrix& matrix);
std::string cell_name(const testing::TestParamInfo<Cell>& info);
std::ostream& operator<<(std::ostream& out, const Cell& cell);

class RuntimeTest : public testing::TestWithParam<Cell> {
 protected:
  RuntimeTest();

  // Fails the test if the run fails, or is still going at `config.duration`.
  Result run(const std::function<void()>& main);
  // Fails the test unless the run fails. The reason is in the result's `error`.
  Result run_to_failure(const std::function<void()>& main);

  bool policy_is(std::initializer_list<std::string_view> names) const;
  Reach reach() const;

  // Filled in from the cell, with a deadline that a loaded machine does not reach.
  Config config;
};

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kAddressSanitizer = true;
#else
inline constexpr bool kAddressSanitizer = false;
#endif
#ifdef __SANITIZE_THREAD__
inline constexpr bool kThreadSanitizer = true;
#else
inline constexpr bool kThreadSanitizer = false;
#endif

inline constexpr const char* kDefersSignals =
    "it defers a signal until the thread reaches an atomic or a library call";

}  // namespace stw::test

// Declares a suite, within namespace stw::test or after using it. The rest initialises a Matrix.
#define STW_TEST_SUITE(Name, ...)                  \
  class Name : public ::stw::test::RuntimeTest {}; \
  STW_INSTANTIATE(Name, __VA_ARGS__)

// The same for a fixture of your own, derived from RuntimeTest.
#define STW_INSTANTIATE(Name, ...)                                                            \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Name);                                        \
  INSTANTIATE_TEST_SUITE_P(, Name,                                                            \
                           testing::ValuesIn(::stw::test::cells(                              \
                               {STWLAB_TEST_BUILDS, STWLAB_INSTRUMENTATION}, {__VA_ARGS__})), \
                           ::stw::test::cell_name)

// STW_SKIP_UNDER(Thread, "why") or STW_SKIP_UNDER(Address, "why"), first in a test's body.
#define STW_SKIP_UNDER(sanitizer, reason) \
  if (::stw::test::k##sanitizer##Sanitizer) GTEST_SKIP() << #sanitizer "Sanitizer: " << (reason)
