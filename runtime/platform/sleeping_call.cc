#include "runtime/platform/sleeping_call.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace stw::rt {

bool SleepingCall::is_futex_wait() const {
  constexpr int kLockPi2 = 13;  // FUTEX_LOCK_PI2, from Linux 5.14
  const int command = static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
  return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
                                 command == FUTEX_LOCK_PI || command == kLockPi2);
}

bool SleepingCall::is_private_to_process() const {
  return (arguments[1] & FUTEX_PRIVATE_FLAG) != 0;
}

bool SleepingCall::is_repeatable_io() const {
  switch (number) {
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_flock:
    case SYS_fcntl: return true;
    case SYS_recvfrom: return (arguments[3] & MSG_WAITALL) == 0;
    // A time limit would begin again.
    case SYS_poll: return static_cast<int>(arguments[2]) < 0;
    case SYS_epoll_wait: return static_cast<int>(arguments[3]) < 0;
    default: return false;
  }
}

std::optional<SleepingCall> sleeping_call_of(pid_t thread) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), "/proc/%d/task/%d/syscall", thread, thread);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  text = {};
  const ssize_t length = pread(file, text.data(), text.size() - 1, 0);
  close(file);

  // The call's number, its six arguments, the stack pointer and the program counter.
  SleepingCall call{};
  auto& [first, second, third, fourth] = call.arguments;
  if (length <= 0 ||
      std::sscanf(text.data(), "%ld %lx %lx %lx %lx %*x %*x %lx %lx", &call.number, &first, &second,
                  &third, &fourth, &call.stack_pointer, &call.pc) != 7) {
    return std::nullopt;
  }
  return call;
}

Duration cpu_time_of(pid_t thread) {
  // How Linux numbers a thread's clock. pthread_getcpuclockid does the same, but needs a pthread_t.
  constexpr unsigned kSchedulerClockOfThread = 6;
  const auto clock =
      static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | kSchedulerClockOfThread);
  timespec time{};
  clock_gettime(clock, &time);
  return to_duration(time);
}

}  // namespace stw::rt
