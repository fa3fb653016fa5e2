// The way from a failed check to the runtime and back: the plug-in's half, and runtime/platform's.

#include <execinfo.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "tests/plugin/fake_runtime.h"

extern "C" {
extern std::uint32_t stw_xsave_mask;
extern bool stw_xsave_compacts;
}

namespace stw::testing {
namespace {

// A return address that every backtrace should hold, and how many instructions gave one without it.
void* caller;
std::uint64_t instructions;
std::uint64_t lost;

void on_step(int) {
  std::array<void*, 16> frames{};
  backtrace(frames.data(), frames.size());
  ++instructions;
  lost += std::ranges::count(frames, caller) == 1 ? 0 : 1;
}

// A function of its own, with an unwind table that covers the push.
[[gnu::naked]] void flip_trap_flag() {
  asm(R"(
    pushfq
    .cfi_adjust_cfa_offset 8
    xorl $0x100, (%rsp)
    popfq
    .cfi_adjust_cfa_offset -8
    ret)");
}

// Runs a subject with a SIGTRAP after each instruction.
[[gnu::noipa]] std::uint64_t single_step(const Subject& subject, std::int64_t n) {
  caller = __builtin_return_address(0);
  on_step(0);  // The first call loads the unwinder.
  std::signal(SIGTRAP, on_step);
  instructions = lost = 0;
  flip_trap_flag();
  const std::uint64_t result = subject.run(n);
  flip_trap_flag();
  return result;
}

class SlowPath : public ::testing::TestWithParam<std::string> {
 protected:
  ~SlowPath() override {
    stw_xsave_mask = mask_;
    stw_xsave_compacts = compacts_;
  }

  const Module module{GetParam()};

 private:
  std::uint32_t mask_ = stw_xsave_mask;
  bool compacts_ = stw_xsave_compacts;
};
INSTANTIATE_TEST_SUITE_P(Plugin, SlowPath,
                         ::testing::Values("loop_O0", "loop_O2", "loop_dense", "page_O0", "page_O2",
                                           "hotspot_O2", "patch_O0", "patch_O2"),
                         [](const auto& build) { return build.param; });

void expect_unwinding(const Module& module, const char* name) {
  const Observation seen = module.observe([&] { return single_step(module.subject(name), 40); });
  EXPECT_GT(instructions, 30 * seen.checks()) << name;
  EXPECT_GT(seen.checks(), 0) << name;
  EXPECT_EQ(lost, 0) << name;
}

TEST_P(SlowPath, UnwindsFromEveryInstruction) {
  for (const char* name : {"counted", "uncounted", "red_zone", "variable_frame", "checked_calls"}) {
    expect_unwinding(module, name);
  }
}

TEST_P(SlowPath, KeepsRegistersWithTheInstructionsOfOlderProcessors) {
  const std::uint64_t expected = module.subject("floating_point").run(1000);
  stw_xsave_compacts = false;
  EXPECT_EQ(module.observe("floating_point", 1000).result, expected) << "xsave";
  stw_xsave_mask = 0;
  EXPECT_EQ(module.observe("floating_point", 1000).result, expected) << "fxsave";
  expect_unwinding(module, "uncounted");
}

}  // namespace
}  // namespace stw::testing
