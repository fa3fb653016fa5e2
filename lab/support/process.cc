#include "lab/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <stwlab/run.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "harness/runner/request.h"

namespace stw::lab {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kCannotStart = 127;
constexpr std::size_t kKeptOutput = 1 << 20;

std::atomic<int> interruption{0};
int interruption_event = -1;

[[noreturn]] void throw_errno(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

// A child gets a process group of its own, so that we can kill whatever it starts. But only our own
// group may read from the terminal.
bool gets_own_group(const Command& command) {
  return !command.streams || isatty(command.streams->input) == 0;
}

[[noreturn]] void become(const Command& command, char** arguments, int output, pid_t parent) {
  if (gets_own_group(command)) setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(kCannotStart);
  if (command.streams) {
    dup2(command.streams->input, 0);
    dup2(command.streams->output, 1);
    std::signal(SIGXFSZ, SIG_DFL);
  } else {
    dup2(command.input ? fileno(command.input) : open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
    dup2(output, 1);
    dup2(output, 2);
  }
  for (const int descriptor : command.inherited) fcntl(descriptor, F_SETFD, 0);
  for (const auto& [name, value] : command.variables) setenv(name.c_str(), value.c_str(), 1);
  if (command.reply != nullptr) {
    dup2(fileno(command.reply), kReplyDescriptor);
    fcntl(kReplyDescriptor, F_SETFD, 0);
  }
  if (command.directory.empty() || chdir(command.directory.c_str()) == 0) {
    execvp(command.executable.empty() ? arguments[0] : command.executable.c_str(), arguments);
  }
  dprintf(2, "cannot start %s: %s\n", arguments[0], strerrordesc_np(errno));
  _exit(kCannotStart);
}

class Child {
 public:
  explicit Child(const Command& command) {
    std::vector<char*> arguments;
    for (const std::string& argument : command.arguments) {
      arguments.push_back(const_cast<char*>(argument.c_str()));
    }
    arguments.push_back(nullptr);

    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0) become(command, arguments.data(), ends[1], parent);
    close(ends[1]);
    output_ = ends[0];
    if (pid_ < 0) throw_errno("cannot start a process");
    if (gets_own_group(command)) setpgid(pid_, pid_);
    ending_ = static_cast<int>(syscall(SYS_pidfd_open, pid_, 0));
    fcntl(output_, F_SETFL, O_NONBLOCK);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ > 0) kill_and_reap();
    close(output_);
    if (ending_ >= 0) close(ending_);
  }

  int output() const { return output_; }
  // Becomes readable when the child ends. It is -1 before Linux 5.3.
  int ending() const { return ending_; }

  // The child is left unreaped, so that its process id cannot be reused before we kill its group.
  bool has_ended() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  int kill_and_reap() {
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return status;
  }

 private:
  pid_t pid_ = 0;
  int output_ = -1;
  int ending_ = -1;
};

// Returns what read() did.
ssize_t take_output(const Child& child, const Command& command, std::string& output) {
  std::array<char, 1 << 16> block;
  const ssize_t got = read(child.output(), block.data(), block.size());
  if (got <= 0) return got;
  if (command.on_output) command.on_output({block.data(), block.data() + got});
  output.append(block.data(), got);
  if (output.size() > 2 * kKeptOutput) output.erase(0, output.size() - kKeptOutput);
  return got;
}

}  // namespace

bool Exit::not_found() const { return WIFEXITED(status) && WEXITSTATUS(status) == kCannotStart; }

std::string Exit::describe() const {
  if (timed_out) return "did not end in time";
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  const char* name = sigabbrev_np(signal);
  return fmt::format("was killed by SIG{} ({}{})", name ? name : std::to_string(signal),
                     strsignal(signal), signal == SIGKILL ? ", perhaps for lack of memory" : "");
}

std::string Exit::last_words() const {
  constexpr std::size_t kQuotedBytes = 2000;
  std::string_view end = trim(output);
  if (end.empty()) return "";
  end.remove_prefix(end.size() - std::min(end.size(), kQuotedBytes));
  return fmt::format("; its last output was:\n{}", end);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void catch_interruptions() {
  interruption_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(signal, [](int caught) {
      interruption = caught;
      eventfd_write(interruption_event, 1);
    });
    // Under nohup a hang-up must stay ignored.
    if (before == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);
  }
}

Exit run_process(const Command& command) {
  Child child(command);
  Exit exit;
  std::array<pollfd, 3> events{
      {{child.output(), POLLIN, 0}, {interruption_event, POLLIN, 0}, {child.ending(), POLLIN, 0}}};
  for (const auto start = Clock::now(); !child.has_ended();) {
    if (interruption != 0) throw Interrupted{interruption};
    exit.timed_out = Clock::now() - start > command.time_limit;
    if (exit.timed_out) break;
    // Each time we wake we take a CPU from the run. The child's end normally wakes us first.
    const bool will_be_woken = events[0].fd >= 0 || child.ending() >= 0;
    poll(events.data(), events.size(), will_be_woken ? 1000 : 1);
    if (take_output(child, command, exit.output) == 0) events[0].fd = -1;
  }
  // Ctrl-C reaches a child in our own group too, and its end must not be taken for a crash.
  if (interruption != 0 && command.streams) throw Interrupted{interruption};
  exit.status = child.kill_and_reap();
  take_output(child, command, exit.output);
  return exit;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next{0};
  const auto serve = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(count, usable_cpus())) {
      helpers.emplace_back(serve);
    }
    serve();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace stw::lab
