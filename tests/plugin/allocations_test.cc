// Allocators that a program brings with it.
#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/plugin/compiler.h"

namespace stw::testing {
namespace {

TEST(Allocators, ReplacedInCheckedCodeAreRefused) {
  const Outcome outcome = build_module({R"(#include <cstdlib>
    void* operator new(std::size_t bytes) { return std::malloc(bytes); })"});
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_TRUE(outcome.mentions(
      "file0.cc:2:11: error: stwlab: 'void* operator new(std::size_t)' cannot be replaced"))
      << outcome.output;
  EXPECT_TRUE(build_module({"extern \"C\" void free(void*) {}"}).mentions("cannot be replaced"));
}

TEST(Allocators, OfAClassOrForAnArenaAreAllowed) {
  const Outcome outcome = build_module({R"(#include <cstdlib>
    struct Arena { char* next; };
    void* operator new(std::size_t, Arena& arena) { return arena.next; }
    void operator delete(void*, Arena&) {}
    struct Pooled {
      static void* operator new(std::size_t bytes) { return std::malloc(bytes); }
      static void operator delete(void* block) { std::free(block); }
    };
    void f(Arena& arena) { delete new Pooled; new (arena) int; })"});
  EXPECT_EQ(outcome.output, "");
}

// The vectors are large enough to be unmapped, so a scan of one that had been freed would crash.
Outcome run_with_replaced_new() {
  return build_and_run({R"(
    #include <stwlab/gc.h>
    #include <stwlab/run.h>
    #include <cstdio>
    int main() try {
      stw::run({}, [] {
        std::vector<long*> kept;
        for (long i = 0; i < 500'000; ++i) kept.push_back(stw::gc::make<long>(i));
        long wrong = 0;
        for (long i = 0; i < 500'000; ++i) wrong += *kept[i] != i;
        std::printf("wrong %ld", wrong);
      });
    } catch (const std::exception& error) {
      std::puts(error.what());
    })"},
                       {"-O0", "-g0", "-Wl,--no-as-needed", REPLACED_NEW}, "entry");
}

TEST(Allocators, ReplacedInAnUncheckedLibraryWork) {
  EXPECT_EQ(run_with_replaced_new().output, "wrong 0");
}

TEST(Allocators, ThatNeverCallFreeAreRefused) {
  setenv("NEVER_FREE", "1", 1);
  const Outcome outcome = run_with_replaced_new();
  unsetenv("NEVER_FREE");
  EXPECT_TRUE(outcome.mentions("does not call free")) << outcome.output;
}

}  // namespace
}  // namespace stw::testing
