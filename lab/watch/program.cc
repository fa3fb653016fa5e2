#include "lab/watch/program.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "watch/channel.h"

namespace stw::lab {
namespace {

constexpr std::array kPassedOn{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

rt::Duration to_duration(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

// main() changes how these are handled, so this must be read before it runs.
const std::array kIgnoredAtStart{std::pair{SIGCHLD, is_ignored(SIGCHLD)},
                                 std::pair{SIGXFSZ, is_ignored(SIGXFSZ)}};

// The command has one thread, so its child may allocate.
[[noreturn]] void become(const Strings& arguments, const Program::Variables& added,
                         const sigset_t& mask, pid_t parent, int error_pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  for (const auto& [signal, ignored] : kIgnoredAtStart)
    std::signal(signal, ignored ? SIG_IGN : SIG_DFL);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  for (const auto& [name, value] : added) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words;
  for (const std::string& argument : arguments)
    words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int error = errno;
  _exit(write(error_pipe, &error, sizeof error) < 0 ? 2 : 1);
}

}  // namespace

HeldSignals::HeldSignals() {
  sigemptyset(&held_);
  for (const int signal : kPassedOn) sigaddset(&held_, signal);
  sigaddset(&held_, SIGCHLD);
  sigaddset(&held_, watch::kLateSignal);
  // A reader of our messages that has gone away must not cost the results.
  sigaddset(&held_, SIGPIPE);
  sigprocmask(SIG_BLOCK, &held_, &mask_before_);
}

HeldSignals::~HeldSignals() { sigprocmask(SIG_SETMASK, &mask_before_, nullptr); }

Program::Program(const Strings& arguments, const Variables& added, const HeldSignals& signals)
    : signals_(signals) {
  std::array<int, 2> ends{};
  const pid_t parent = getpid();
  id_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (id_ == 0) become(arguments, added, signals.mask_before(), parent, ends[1]);
  close(ends[1]);
  int error = 0;
  const bool failed = read(ends[0], &error, sizeof error) > 0;
  close(ends[0]);
  if (!failed) return;
  waitpid(id_, nullptr, 0);
  throw BadInput(fmt::format("cannot start {}: {}", in_quotes(arguments[0]), std::strerror(error)));
}

Program::~Program() {
  if (!status_) kill(id_, SIGKILL);
}

void Program::wait(rt::Time deadline, const std::function<void(pid_t, int)>& on_held) {
  const timespec left = rt::to_timespec(rt::Time(std::max(deadline - rt::now(), rt::Duration{})));
  siginfo_t signal;
  if (sigtimedwait(&signals_.held(), &signal, &left) > 0) pass_on(signal);

  int status = 0;
  rusage usage{};
  for (pid_t changed; (changed = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
    if (WIFSTOPPED(status)) {
      on_held(changed, status);
    } else if (changed == id_) {
      status_ = status;
      peak_rss_bytes_ = static_cast<std::uint64_t>(usage.ru_maxrss) << 10;
      cpu_time_ = to_duration(usage.ru_utime) + to_duration(usage.ru_stime);
    }
  }
}

void Program::pass_on(const siginfo_t& signal) {
  if (std::find(kPassedOn.begin(), kPassedOn.end(), signal.si_signo) == kPassedOn.end()) return;
  if (signal.si_signo != SIGUSR1 && signal.si_signo != SIGUSR2) {
    was_interrupted_ |= !is_ignored(signal.si_signo);
  }
  // A key at the terminal signals the whole group, and so has reached the program already. A
  // hang-up goes to the leader of the session alone.
  const bool is_our_hang_up = signal.si_signo == SIGHUP && getsid(0) == getpid();
  const bool has_reached_it = signal.si_code == SI_KERNEL ? !is_our_hang_up : signal.si_pid == id_;
  if (!has_reached_it) kill(id_, signal.si_signo);
}

}  // namespace stw::lab
