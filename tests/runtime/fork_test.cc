// Starting other processes while the world is being stopped.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "tests/runtime/helpers.h"

namespace stw::test {
namespace {

int status_of(pid_t child) {
  int status = -1;
  blocking([&] { waitpid(child, &status, 0); });
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Passes checks and loop polls, at which a child that thought itself stopped would stay.
[[noreturn]] void leave_with(int status) {
  alarm(20);
  for (int call = 0; call < 2000; ++call) checked_call();
  _exit(status);
}

// A library may register such a handler long before the run.
[[gnu::constructor]] void pass_a_check_in_each_child() {
  pthread_atfork(nullptr, nullptr, checked_call);
}

class Fork : public RuntimeTest {
 protected:
  // Calls `spawn` again and again, while another goroutine stops the world.
  void during_stops(void (*spawn)()) {
    config.time_slice = 50us;
    run([spawn] {
      std::atomic<bool> done = false;
      in_parallel(2, [&](long id) {
        for (; id == 0 && !done; sleep(50us)) gc::collect();
        for (int i = 0; id == 1 && i < 8 && !HasFailure(); ++i) spawn();
        done = true;
      });
    });
  }
};
STW_INSTANTIATE(Fork, .policies = {"prologue", "page", "hotspot", "patch", "adaptive"},
                .procs = {2});

TEST_P(Fork, EveryChildRunsToItsEnd) {
  during_stops([] {
    const auto start = [] {
      const pid_t child = fork();
      if (child == 0) leave_with(7);
      return child;
    };
    EXPECT_EQ(status_of(start()), 7);
    EXPECT_EQ(status_of(blocking(start)), 7);

    const pid_t returned = blocking(fork);
    if (returned == 0) leave_with(8);
    EXPECT_EQ(status_of(returned), 8);

    const pid_t borrowed = vfork();    // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (borrowed == 0) leave_with(9);  // NOLINT(clang-analyzer-unix.Vfork)
    EXPECT_EQ(status_of(borrowed), 9);
  });
}

TEST_P(Fork, SystemAndPopenWork) {
  during_stops([] {
    EXPECT_EQ(std::system("exit 3"), 3 << 8);
    std::FILE* output = popen("echo y", "r");
    EXPECT_EQ(std::fgetc(output), 'y');
    EXPECT_EQ(pclose(output), 0);
  });
}

TEST_P(Fork, AChildThatUsesTheRuntimeIsRefused) {
  testing::internal::CaptureStderr();
  run([] {
    gc::make<long>();
    const pid_t child = fork();
    if (child == 0) {
      gc::make<long>();
      _exit(0);
    }
    EXPECT_EQ(status_of(child), 1);
  });
  EXPECT_TRUE(contains(testing::internal::GetCapturedStderr(), "child of a fork"));
}

}  // namespace
}  // namespace stw::test
