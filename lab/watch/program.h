// The watched program's process. Unlike the children of process.h, it has the terminal, the input,
// the output, the process group and the signal settings that the command itself was given.
#pragma once

#include <stwlab/runtime/clock.h>
#include <sys/types.h>

#include <csignal>
#include <functional>
#include <map>
#include <optional>

#include "lab/support/text.h"

namespace stw::lab {

// While this lives, the signals that would end the command wait for a Program to pass them on.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  const sigset_t& held() const { return held_; }
  const sigset_t& mask_before() const { return mask_before_; }

 private:
  sigset_t held_;
  sigset_t mask_before_;
};

class Program {
 public:
  using Variables = std::map<std::string, std::string>;

  // Throws BadInput if it cannot be started.
  Program(const Strings& arguments, const Variables& added, const HeldSignals& signals);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  // Sleeps until `deadline`, or until there is news: a late stop, a held thread or the end.
  // `on_held` gets each held thread, with its status from waitpid, and must release it.
  void wait(rt::Time deadline, const std::function<void(pid_t, int)>& on_held);

  // As waitpid gives it, once the program has ended.
  std::optional<int> status() const { return status_; }
  std::uint64_t peak_rss_bytes() const { return peak_rss_bytes_; }
  // With that of the children which it waited for.
  rt::Duration cpu_time() const { return cpu_time_; }
  // Whether a signal such as Ctrl-C's has reached the command.
  bool was_interrupted() const { return was_interrupted_; }

 private:
  void pass_on(const siginfo_t& signal);

  const HeldSignals& signals_;
  pid_t id_;
  std::optional<int> status_;
  std::uint64_t peak_rss_bytes_ = 0;
  rt::Duration cpu_time_{};
  bool was_interrupted_ = false;
};

}  // namespace stw::lab
