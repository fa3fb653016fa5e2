// Every way of indexing, in every shape of code, keeps a pointer into its array. See stepper.cc.
#include <gtest/gtest.h>

#include <array>

#include "tests/plugin/compiler.h"

namespace stw::testing {
namespace {

// Each is within the array for every i from `first` to `first + n`.
constexpr std::array kIndices = {"i - first",
                                 "first + n - 1 - i",
                                 "i - 1000",
                                 "2 * i - 2 * first + 1",
                                 "(i - first) * stride",
                                 "i + minus_first",
                                 "unsigned(i - first)"};

constexpr std::array kShapes = {
    "T* a = NEW; EACH sum += a[INDEX] * same(i);",
    "T* a = NEW; EACH sum += a[INDEX];",
    "T* a = NEW; EACH sum += first_byte(&a[INDEX]);",
    "T *a = NEW, *b = NEW; EACH b[INDEX] = a[INDEX] + 1; EACH sum += b[INDEX] ^ same(i);",
    "T* a = same(1) ? NEW : NEW + 1; EACH { if (i % 3) sum += a[INDEX]; else sum += same(i); }",
    "T *a = NEW, *b = NEW; EACH { sum += a[INDEX]; T* c = a; a = b; b = c; }",
    "T* a = NEW; EACH { sum += a[INDEX] + same(i); if (i % 8 == 0) a = NEW; }",
    "T* a = (T*)__atomic_load_n(fresh_slot(), __ATOMIC_ACQUIRE); EACH sum += a[INDEX] * same(i);",
    "struct S { long head; T items[80]; }* s = (S*)fresh(); EACH sum += s->items[INDEX] + same(i);",
    "T* a = NEW; for (long k = 0; k < stride; ++k) EACH sum += a[INDEX + k] << k;",
    "T* a = NEW; long i = same(first + 8); sum = a[INDEX]; sum += same(i); sum += a[INDEX + 8];",
    "T* a = NEW; try { for (long i = first;; ++i) { sum += a[INDEX]; if (same(i) == first + 9) "
    "return sum; } } catch (...) { sum = a[0]; }"};

constexpr std::size_t kCases = kIndices.size() * kShapes.size();

std::string generate_cases() {
  constexpr std::array kTypes = {"long", "char", "int"};
  std::string source = R"(
    extern "C" { void* fresh(); void** fresh_slot(); long same(long); long first_byte(const void*); }
    #define NEW ((T*)fresh())
    #define EACH for (long i = first; i < first + n; ++i)
  )";
  std::string functions;
  std::string texts;
  for (std::size_t i = 0; i < kCases; ++i) {
    const std::string index = kIndices[i % kIndices.size()];
    const std::string name = "case" + std::to_string(i);
    const std::string body = std::string("using T = ") + kTypes[i % kTypes.size()] +
                             "; long sum = 0; " + kShapes[i / kIndices.size()];
    source.append("\n#undef INDEX\n#define INDEX (").append(index).append(")\n");
    source.append("static long ").append(name);
    source.append("(long first, long n, long minus_first, long stride) { ");
    source.append(body).append(" return sum; }");
    functions.append(name).append(",");
    texts.append("\"").append(body).append(" with ").append(index).append("\",");
  }
  return source + "\nextern \"C\" { extern long (*const cases[])(long, long, long, long) = {" +
         functions + "};\nextern const char* const case_texts[] = {" + texts +
         "};\nextern const int case_count = " + std::to_string(kCases) + "; }";
}

class HiddenPointers : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, HiddenPointers, ::testing::Values("O0", "O1", "O2", "O3", "Os"),
                         [](const auto& level) { return level.param; });

TEST_P(HiddenPointers, NeverLoseAnArray) {
  const Outcome outcome = build_and_run(
      {generate_cases()}, {std::string("-") + GetParam(), "-g0", "-fchecking", STEPPER_OBJECT},
      GetParam() == std::string("O3") ? "loop" : "entry");
  EXPECT_EQ(outcome.output, "ran " + std::to_string(kCases) + "\n");
}

TEST(HiddenPointersControl, LoseArraysWithoutThePlugIn) {
  const Outcome outcome = build_and_run({generate_cases()}, {"-O1", STEPPER_OBJECT}, "");
  EXPECT_TRUE(outcome.mentions("lost: ")) << outcome.output;
}

}  // namespace
}  // namespace stw::testing
