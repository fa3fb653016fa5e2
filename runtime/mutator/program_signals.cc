#include "runtime/mutator/program_signals.h"

#include <pthread.h>
#include <stwlab/runtime/lock.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>

#include "runtime/base/forked_child.h"
#include "runtime/base/stand_in.h"
#include "runtime/mutator/signals.h"

namespace stw::rt {
namespace {

using Action = struct sigaction;

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer must see every handler, so we stand above it, and for checked code alone.
int install(int signal, const Action* action, Action* old) {
  return sigaction(signal, action, old);
}
#else
constinit NextSymbol<int(int, const Action*, Action*)> libc_sigaction("sigaction");
[[gnu::constructor(101)]] void find_sigaction() { libc_sigaction.get(); }

int install(int signal, const Action* action, Action* old) {
  return libc_sigaction.get()(signal, action, old);
}
#endif

std::atomic<bool> adopting;
std::array<std::atomic<bool>, NSIG> taken;
SpinLock lock;
std::array<Action, NSIG> recorded;  // under lock

// Returns what was recorded before. Handlers come here too, so no signal may land meanwhile.
template <class Change>
Action change_recorded(int signal, Change change) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  // The lock's owner may not have come along into a forked child.
  const bool locks = !in_forked_child();
  if (locks) lock.lock();
  const Action old = recorded[signal];
  change(recorded[signal]);
  if (locks) lock.unlock();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return old;
}

bool has_handler(const Action& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void adjust_for_handler(sigset_t& mask) {
  sigdelset(&mask, SIGSEGV);
  sigaddset(&mask, kHandlerBadge);
}

Action adopted(Action action) {
  action.sa_flags &= ~SA_ONSTACK;
  adjust_for_handler(action.sa_mask);
  return action;
}

int set_action(int signal, const Action* action, Action* old) {
  if (!adopting.load() || signal <= 0 || signal >= NSIG) return install(signal, action, old);
  if (taken[signal].load()) {
    const Action before = change_recorded(signal, [&](Action& entry) {
      if (action != nullptr && !in_forked_child()) entry = *action;
    });
    if (action != nullptr && in_forked_child()) install(signal, action, nullptr);
    if (old != nullptr) *old = before;
    return 0;
  }
  if (action == nullptr || !has_handler(*action)) return install(signal, action, old);
  const Action changed = adopted(*action);
  return install(signal, &changed, old);
}

sighandler_t set_handler(int signal, sighandler_t handler, unsigned flags) {
  if (handler == SIG_ERR) {
    errno = EINVAL;
    return SIG_ERR;
  }
  Action action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  Action old{};
  return set_action(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

// The program may block neither the fault of a page poll, nor the badge, nor on a thread of its own
// the signal that carries our requests.
int set_mask(int how, const sigset_t* mask, sigset_t* old) {
  if (mask == nullptr) return pthread_sigmask(how, mask, old);
  sigset_t changed = *mask;
  if (how != SIG_UNBLOCK) sigdelset(&changed, SIGSEGV);
  const bool is_own_thread = current_thread() == nullptr || settings.program;
  if (how != SIG_UNBLOCK && is_own_thread) sigdelset(&changed, kRequestSignal);
  sigdelset(&changed, kHandlerBadge);
  if (how == SIG_SETMASK && in_program_handler()) sigaddset(&changed, kHandlerBadge);
  return pthread_sigmask(how, &changed, old);
}

}  // namespace

void adopt_program_handlers() {
  adopting.store(true);
  for (int signal = 1; signal < NSIG; ++signal) {
    Action action{};
    if (install(signal, nullptr, &action) == 0 && has_handler(action)) {
      set_action(signal, &action, nullptr);
    }
  }
}

sigset_t sent_signals() {
  sigset_t sent;
  sigfillset(&sent);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigdelset(&sent, fault);
  return sent;
}

void prepare_thread_for_signals(void* fault_stack) {
  const stack_t stack{.ss_sp = fault_stack, .ss_flags = 0, .ss_size = kFaultStackBytes};
  sigaltstack(&stack, nullptr);
  sigset_t ours;
  sigemptyset(&ours);
  for (const int signal : {kRequestSignal, SIGSEGV, kHandlerBadge}) sigaddset(&ours, signal);
  pthread_sigmask(SIG_UNBLOCK, &ours, nullptr);
}

void take_signal(int signal, const Action& ours) {
  change_recorded(signal, [&](Action& entry) { install(signal, &ours, &entry); });
  taken[signal].store(true);
}

bool call_program_handler(int signal, siginfo_t* info, void* context) {
  const Action action = change_recorded(signal, [](Action& entry) {
    if (has_handler(entry) && (entry.sa_flags & SA_RESETHAND) != 0) entry = {};
  });
  // As with the kernel, a signal that was sent can be ignored, and a fault cannot.
  if (!has_handler(action)) return action.sa_handler == SIG_IGN && info->si_code <= 0;

  sigset_t mask;
  sigorset(&mask, &static_cast<const ucontext_t*>(context)->uc_sigmask, &action.sa_mask);
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  adjust_for_handler(mask);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
  return true;
}

void die_of(int signal) {
  const Action by_default{};
  install(signal, &by_default, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

bool in_program_handler() {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, kHandlerBadge) == 1;
}

bool interrupted_program_handler(const void* context) {
  return sigismember(&static_cast<const ucontext_t*>(context)->uc_sigmask, kHandlerBadge) == 1;
}

}  // namespace stw::rt

extern "C" {

int __wrap_sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  return stw::rt::set_action(signal, action, old);
}

sighandler_t __wrap_signal(int signal, sighandler_t handler) {
  return stw::rt::set_handler(signal, handler, SA_RESTART);
}

// What signal() means in strict ISO C.
sighandler_t __wrap___sysv_signal(int signal, sighandler_t handler) {
  return stw::rt::set_handler(signal, handler, SA_RESETHAND | SA_NODEFER);
}

int __wrap_pthread_sigmask(int how, const sigset_t* mask, sigset_t* old) {
  return stw::rt::set_mask(how, mask, old);
}

int __wrap_sigprocmask(int how, const sigset_t* mask, sigset_t* old) {
  const int error = stw::rt::set_mask(how, mask, old);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}
}

#ifndef __SANITIZE_THREAD__
STW_EXPORT_WRAPPER_AS(sigaction);
STW_EXPORT_WRAPPER_AS(signal);
STW_EXPORT_WRAPPER_AS(__sysv_signal);
#endif
