// The plug-in in the C compiler.
#include <gtest/gtest.h>

#include "tests/plugin/compiler.h"

namespace stw::testing {
namespace {

const Arguments kStrict = {"-Wall", "-Wextra", "-Wpedantic", "-Wstrict-prototypes", "-Werror"};

// strchrnul is declared only if the file's own _GNU_SOURCE comes before every header of glibc's.
const char* const kLibrary = R"(
  #define _GNU_SOURCE
  #include <errno.h>
  #include <stdlib.h>
  #include <string.h>

  __attribute__((noipa)) static void step(void) { __asm__ volatile(""); }

  void spin(volatile int* state, int makes_calls) {
    *state = 1;
    while (*state == 1 && makes_calls) step();
    while (*state == 1) {}
  }

  long** box(long* object) {
    long** block = malloc(sizeof *block);
    *block = object;
    return block;
  }

  int error_of(const char* number) {
    errno = 0;
    return strtol(number, NULL, 10) != 0 && *strchrnul(number, 'x') == 0 ? errno : -1;
  })";

// The collection cannot begin until the loop in C has come to a check.
const char* const kProgram = R"(
  #include <stwlab/gc.h>
  #include <stwlab/goroutine.h>
  #include <stwlab/run.h>
  #include <cstdio>
  extern "C" void spin(volatile int* state, int makes_calls);
  extern "C" long** box(long* object);
  extern "C" int error_of(const char* number);
  volatile int state;
  long** boxes[100];
  int main() {
    const std::string checks = STWLAB_INSTRUMENTATION;
    stw::Config config;
    config.preempt = checks == "entry" ? "prologue" : checks;
    config.gc = "parallel";
    config.procs = 2;
    config.deadline = std::chrono::seconds(30);
    config.verify_heap = true;
    stw::run(config, [&] {
      for (long i = 0; i < 100; ++i) boxes[i] = box(stw::gc::make<long>(i));
      stw::go([&] { spin(&state, checks == "entry"); });
      while (state == 0) stw::yield();
      const bool collected = stw::gc::collect();
      state = 2;
      int kept = 0;
      for (long i = 0; i < 100; ++i) kept += **boxes[i] == i;
      std::printf("collected %d, kept %d, range error %d", collected, kept,
                  error_of("99999999999999999999") == ERANGE);
    });
  })";

class CFiles : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Plugin, CFiles,
                         ::testing::Values("entry", "loop", "page", "hotspot", "patch"),
                         [](const auto& checks) { return checks.param; });

TEST_P(CFiles, AreStoppedAndTheirBlocksAreRoots) {
  const Outcome outcome =
      build_and_run({c_source(kLibrary, kStrict), {kProgram, {"-O0", "-g0"}}}, {}, GetParam());
  EXPECT_EQ(outcome.output, "collected 1, kept 100, range error 1");
}

TEST(CDialects, C89IsAccepted) {
  Arguments flags = kStrict;
  flags.emplace_back("-std=c89");
  EXPECT_EQ(
      build_module({c_source("#include <errno.h>\nint f(void) { return errno; }", flags)}).output,
      "");
}

TEST(CCode, GetsTheBarrierAndAnErrnoThatFollowsItsGoroutine) {
  const Outcome assembly = assembly_of(c_source(R"(
    #include <errno.h>
    #include <stdlib.h>
    struct node { struct node* next; };
    int cut(struct node* node) { node->next = 0; return errno; }
    double* numbers(void) { return malloc(800); })"));
  EXPECT_TRUE(assembly.mentions("call\tstw_preserve_pointer")) << assembly.output;
  EXPECT_TRUE(assembly.mentions("call\tstw_errno_location@")) << assembly.output;
  EXPECT_TRUE(assembly.mentions("__real_malloc")) << "a block of doubles is no root";
}

TEST(CCode, IsRefusedLikeCxx) {
  const Outcome allocator = build_module({c_source("void free(void* block) { (void)block; }")});
  EXPECT_TRUE(allocator.mentions("file0.c:1:6: error: stwlab: 'free' cannot be replaced"))
      << allocator.output;
  const Outcome local = build_module({c_source("_Thread_local int calls;")});
  EXPECT_TRUE(local.mentions("warning: stwlab: 'calls' belongs to a thread")) << local.output;
}

}  // namespace
}  // namespace stw::testing
