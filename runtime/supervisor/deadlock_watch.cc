#include "runtime/supervisor/deadlock_watch.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/mutator/signals.h"
#include "runtime/platform/mappings.h"
#include "runtime/platform/sleeping_call.h"
#include "runtime/platform/thread_list.h"
#include "runtime/scheduler/idle.h"
#include "runtime/scheduler/spawn.h"
#include "runtime/wait/polled_wait.h"

namespace stw::rt {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

// One look at every thread. It stops at the first that may yet release something.
struct Look {
  bool all_asleep() const { return !progress.empty(); }

  // For each thread, a number that changes whenever it does anything. Empty unless all are stuck.
  std::map<pid_t, std::uint64_t> progress{};
  pid_t stopped_at = 0;  // that first thread, if there was one
};

std::atomic<pid_t> sysmon_thread;

bool is_requester(const Machine& m) {
  return std::ranges::any_of(
      processors, [&](const Processor& p) { return p.dedicated.load() && machine_of(p) == &m; });
}

// Whether nothing is runnable, and no timer or socket is awaited.
bool scheduler_is_still() {
  const std::lock_guard guard(shared.lock);
  if (!shared.queue.empty() || shared.awaiting_threads != nullptr) return false;
  long lost_processors =
      std::ranges::count_if(all_machines(), [](const Machine* m) { return m->in_syscall.load(); });
  for (const Processor& p : processors) {
    if (!p.queue.empty() || p.is(MutatorState::kStopped)) return false;
    if (p.is(MutatorState::kSyscall)) --lost_processors;
  }
  return shared.external_waits.load() == lost_processors && live_goroutines() != 0;
}

bool only_a_thread_can_end(const SleepingCall& call) {
  if (!call.is_futex_wait() || call.has_time_limit()) return false;
  if (call.is_private_to_process()) return true;
  const std::optional<Mapping> mapping = mapping_of(call.word());
  return mapping && !mapping->shared;
}

// ThreadSanitizer has a thread of its own, which naps for ever.
bool is_sanitizer_nap([[maybe_unused]] const SleepingCall& call) {
#ifdef __SANITIZE_THREAD__
  Dl_info object;
  return call.number == SYS_nanosleep && dladdr(reinterpret_cast<void*>(call.pc), &object) != 0 &&
         std::string_view(object.dli_fname).find("libtsan") != std::string_view::npos;
#else
  return false;
#endif
}

// Empty if the thread may yet release something.
std::optional<std::uint64_t> progress_of(pid_t thread, const Machine* m) {
  if (m != nullptr) {
    if (is_requester(*m)) return 0;
    if (const auto number = polled_wait_of(*m)) return number;
  }
  const std::optional<SleepingCall> call = sleeping_call_of(thread);
  if (!call) return std::nullopt;
  if (is_sanitizer_nap(*call)) return 0;
  if (only_a_thread_can_end(*call)) return cpu_time_of(thread).count();
  // The poller may go on watching after the last timer has been cancelled.
  const bool is_poller = m != nullptr && !m->in_syscall.load() &&
                         std::ranges::none_of(processors, [&](const Processor& p) {
                           return machine_of(p) == m && p.is(MutatorState::kRunning);
                         });
  const bool in_epoll = call->number == SYS_epoll_wait || call->number == SYS_epoll_pwait;
  return is_poller && in_epoll ? std::optional<std::uint64_t>(0) : std::nullopt;
}

// A handler may post a semaphore.
bool signal_is_expected() {
  itimerval alarm{};
  getitimer(ITIMER_REAL, &alarm);
  struct sigaction on_alarm{};
  sigaction(SIGALRM, nullptr, &on_alarm);
  if (timerisset(&alarm.it_value) && on_alarm.sa_handler != SIG_DFL) return true;

  struct sigaction on_child{};
  sigaction(SIGCHLD, nullptr, &on_child);
  siginfo_t child;
  const bool has_child = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
  if (has_child && on_child.sa_handler != SIG_DFL) return true;

  return std::ifstream("/proc/self/timers").peek() != EOF;
}

Look look() {
  if (!scheduler_is_still()) return {};
  // The busy Ps first: in a healthy run, one of them settles it.
  for (const Processor& p : processors) {
    const Machine* m = machine_of(p);
    if (m == nullptr || p.is(MutatorState::kIdle)) continue;
    if (const pid_t thread = m->thread.load(); !progress_of(thread, m))
      return {.stopped_at = thread};
  }
  Look seen;
  for (const pid_t thread : all_threads()) {
    if (thread == gettid() || thread == sysmon_thread.load()) continue;
    const auto progress = progress_of(thread, machine_of_thread(thread));
    if (!progress) return {.stopped_at = thread};
    seen.progress[thread] = *progress;
  }
  return signal_is_expected() ? Look{} : seen;
}

// Whether a thread that is awake may only be on its way back to sleep, from a signal or from
// looking for work. One that runs the program's code is taken at its word.
bool may_be_settling(pid_t thread) {
  if (const auto call = sleeping_call_of(thread); call && !only_a_thread_can_end(*call))
    return false;
  return std::ranges::none_of(processors, [&](const Processor& p) {
    if (!p.is(MutatorState::kRunning) || p.activity.load() != Activity::kRunning) return false;
    const Machine& m = *machine_of(p);
    return m.thread.load() == thread && !m.last_found_waiting.load();
  });
}

}  // namespace

void ignore_in_deadlocks() { sysmon_thread.store(gettid()); }

bool threads_are_deadlocked() {
  const Look first = look();
  return first.all_asleep() && first.progress == look().progress;
}

bool threads_ended_deadlocked() {
  // The run goes on meanwhile, so a thread gets only as much CPU time as settling takes.
  constexpr Duration kSettlingTime = milliseconds(1);
  std::map<pid_t, Duration> first_cpu_time;
  for (const Time until = now() + milliseconds(500); now() < until;) {
    const Look first = look();
    const Look last = first.all_asleep() ? look() : first;
    if (last.all_asleep() && last.progress == first.progress) return true;
    if (!last.all_asleep()) {
      const pid_t thread = last.stopped_at;
      if (thread == 0 || !may_be_settling(thread)) return false;
      const Duration cpu_time = cpu_time_of(thread);
      if (cpu_time - first_cpu_time.try_emplace(thread, cpu_time).first->second > kSettlingTime)
        break;
    }
    sleep_thread_until(now() + microseconds(200));
  }
  return false;
}

void find_wait_sites() {
  std::vector<Machine*> asked;
  for (Machine* m : all_machines()) {
    if (goroutine_held_by(*m) == nullptr || is_requester(*m) || m->has_wait_site.load()) continue;
    signal_deadlocked_thread(*m);
    asked.push_back(m);
  }
  const Time until = now() + milliseconds(kSignalsGoAstray ? 20 : 1000);
  for (Machine* m : asked) {
    for (Backoff backoff; !m->has_wait_site.load() && now() < until;) backoff.wait();
    // The signal is blocked or deferred. Two registers are enough to unwind optimised code.
    const auto call = sleeping_call_of(m->thread.load());
    if (m->has_wait_site.load() || !call) continue;
    m->wait_site = {};
    m->wait_site.set(Registers::kRip, call->pc);
    m->wait_site.set(Registers::kRsp, call->stack_pointer);
    m->has_wait_site.store(true);
  }
}

[[gnu::no_sanitize_thread]] const Goroutine* goroutine_held_by(const Machine& m) {
  return m.goroutine;
}

void show_wait_and_halt(Machine& m, const Interrupted& interrupted) {
  if (!m.has_wait_site.load()) m.wait_site = interrupted.registers();
  m.has_wait_site.store(true);
  halt();
}

}  // namespace stw::rt
