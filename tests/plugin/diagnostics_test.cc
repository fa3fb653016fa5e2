#include <gtest/gtest.h>

#include "tests/plugin/compiler.h"

namespace stw::testing {
namespace {

void expect_refusal(const std::string& flag, const std::string& message) {
  const Outcome outcome = build_module({""}, {flag});
  EXPECT_FALSE(outcome.succeeded) << flag;
  EXPECT_TRUE(outcome.mentions(message)) << outcome.output;
}

TEST(PluginArguments, LinkTimeOptimisationIsRefused) {
  expect_refusal("-flto", "would drop every check");
}

TEST(PluginArguments, BadOnesAreNamed) {
  expect_refusal("-fplugin-arg-stwcheck-instrumentation=all",
                 "the choices are entry, loop, page, hotspot and patch");
  expect_refusal("-fplugin-arg-stwcheck-spaceing=3", "unknown plug-in argument 'spaceing'");
  for (const std::string spacing : {"", "=0", "=-1", "=1e3", "=1000001", "=99999999999"}) {
    expect_refusal("-fplugin-arg-stwcheck-spacing" + spacing, "from 1 to 1000000");
  }
}

constexpr const char* kUsesThreadLocal = "thread_local int calls;\nint count() { return ++calls; }";

TEST(ThreadLocal, GetsAWarning) {
  const Outcome outcome = build_module({kUsesThreadLocal});
  EXPECT_TRUE(outcome.succeeded);
  EXPECT_TRUE(outcome.mentions("file0.cc:1:18: warning: stwlab: 'calls' belongs to a thread"))
      << outcome.output;
}

TEST(OwnStacks, AreRefusedWithTheLineAndTheRemedy) {
  const Outcome outcome = build_module(
      {"#include <ucontext.h>\nvoid start(ucontext_t* fiber) { makecontext(fiber, [] {}, 0); }"});
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_TRUE(outcome.mentions("file0.cc:2:")) << outcome.output;
  EXPECT_TRUE(outcome.mentions("start a goroutine with 'stw::go'")) << outcome.output;
}

TEST(ThreadLocal, CanBeAllowed) {
  EXPECT_EQ(build_module({kUsesThreadLocal}, {"-fplugin-arg-stwcheck-allow-thread-local"}).output,
            "");
}

TEST(ThreadLocal, OfCallOnceGetsNoneAndHasNoAddressToKeep) {
  // With this flag, a call to __tls_get_addr does not link.
  const Outcome outcome = build_module({R"(
    #include <mutex>
    std::once_flag flag;
    int once() { std::call_once(flag, [] {}); return errno; })"},
                                       {"-Wl,--wrap=__tls_get_addr"});
  EXPECT_EQ(outcome.output, "");
}

}  // namespace
}  // namespace stw::testing
