#include "lab/measure/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

namespace stw::lab {

Progress::Progress(const std::vector<Job>& jobs, bool announce)
    : terminal_(isatty(STDERR_FILENO) != 0), announce_(announce) {
  for (const Job& job : jobs) ++cells_[job.cell].left;
  all_.left = jobs.size();
}

// Cells differ a thousandfold in length, so each is judged by its own runs once it has one.
std::string Progress::time_left() const {
  if (all_.done == 0) return "";
  double seconds = 0;
  for (const auto& [cell, tally] : cells_) {
    seconds += static_cast<double>(tally.left) * (tally.done > 0 ? tally : all_).mean();
  }
  const auto whole = static_cast<std::int64_t>(std::ceil(seconds));
  return fmt::format(", {}:{:02}:{:02} left", whole / 3600, whole / 60 % 60, whole % 60);
}

void Progress::start(const Job& job) {
  started_ = Clock::now();
  if (!terminal_ && !announce_) return;
  const RunRecord& run = job.cell->request;
  std::string line =
      fmt::format("[{}/{}{}] {} preempt={} gc={}", all_.done + 1, all_.done + all_.left,
                  time_left(), run.workload, run.preempt, run.gc);
  if (!run.program) line += fmt::format(" procs={}", run.procs);
  if (run.placement) line += fmt::format(" placement={}", *run.placement);
  for (const auto& [name, value] : run.params) line += " " + name + "=" + format_value(value);
  // A program writes to the terminal itself, so its line cannot be erased later.
  if (!terminal_ || run.program) return put(stderr, printable(line) + "\n");

  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  put(stderr, shorten(printable(line), window.ws_col > 10 ? window.ws_col - 1 : 79));
  shown_ = true;
}

void Progress::finish(const Job& job) {
  erase();
  const std::chrono::duration<double> taken = Clock::now() - started_;
  for (Tally* tally : {&cells_[job.cell], &all_}) {
    --tally->left;
    ++tally->done;
    tally->seconds += taken.count();
  }
}

void Progress::skip(const Job& job) {
  --cells_[job.cell].left;
  --all_.left;
}

void Progress::erase() {
  if (std::exchange(shown_, false)) put(stderr, "\r\033[K");
}

}  // namespace stw::lab
