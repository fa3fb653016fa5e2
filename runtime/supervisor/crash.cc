#include "runtime/supervisor/crash.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>

#include "runtime/base/forked_child.h"
#include "runtime/mutator/program_signals.h"
#include "runtime/scheduler/machine.h"

namespace stw::rt {
namespace {

// The reporter can get stuck on a lock that the crashed thread holds.
constexpr Duration kPatience = std::chrono::seconds(5);
constexpr std::size_t kReporterStackBytes = std::size_t{2} << 20;

void (*report_crash)(const Crash&);
std::atomic<pid_t> reporter;  // its thread, once it has begun a report
std::atomic<bool> has_reporter;
std::atomic<bool> crashed;
Crash first_crash;  // published by `wanted`
Doorbell wanted;
Doorbell reported;

void* await_crash(void* /*argument*/) {
  wanted.wait();
  reporter.store(gettid());
  report_crash(first_crash);
  reported.ring();
  return nullptr;
}

const char* name_of(int signal) {
  switch (signal) {
    case SIGSEGV: return "segmentation fault";
    case SIGBUS: return "bus error";
    case SIGFPE: return "arithmetic fault";
    case SIGILL: return "illegal instruction";
    default: return "abort";
  }
}

void announce(int signal) {
  std::array<char, 192> line;  // dprintf would call malloc, which may be what crashed
  const int length = std::snprintf(line.data(), line.size(), "%s in %s\n", name_of(signal),
                                   in_forked_child() ? "a forked child" : describe_caller().data());
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), length);
}

}  // namespace

void start_crash_reporter(void (*report)(const Crash&)) {
  report_crash = report;
  const sigset_t sent = sent_signals();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kReporterStackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setsigmask_np(&attributes, &sent);
  pthread_t thread;
  has_reporter.store(pthread_create(&thread, &attributes, await_crash, nullptr) == 0);
  pthread_attr_destroy(&attributes);
}

void crash(const siginfo_t& info, const Interrupted& interrupted) {
  set_region_depth(1);
  if (in_forked_child()) {
    announce(info.si_signo);
    die_of(info.si_signo);
  }
  // The reporter can fall over whatever the first crash has damaged.
  if (reporter.load() == gettid()) die_of(first_crash.signal);
  if (crashed.exchange(true)) give_way_to_crash();

  announce(info.si_signo);
  const bool is_bad_access =
      (info.si_signo == SIGSEGV || info.si_signo == SIGBUS) && info.si_code > 0;
  first_crash = {.signal = info.si_signo,
                 .is_bad_access = is_bad_access,
                 .address = std::nullopt,
                 .registers = interrupted.registers(),
                 .goroutine = current_goroutine()};
  if (is_bad_access && info.si_code != SI_KERNEL) {
    first_crash.address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  }
  wanted.ring();
  if (has_reporter.load()) reported.wait(now() + kPatience);
  die_of(info.si_signo);
}

void give_way_to_crash() {
  while (crashed.load()) sleep_thread_until(kNever);
}

}  // namespace stw::rt
