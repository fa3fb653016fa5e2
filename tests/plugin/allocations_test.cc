// Allocators that a program brings with it.
#include <gtest/gtest.h>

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

}  // namespace
}  // namespace stw::testing
