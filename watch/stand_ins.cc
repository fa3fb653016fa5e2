// How the preloaded library gets between a program, Boehm and libc, without any of them noticing.
//
// Boehm installs its suspend handler inside GC_init, before its first collection and before it has
// any use for its lock. That call of sigaction is where we attach: we wrap the handler, and take
// both of Boehm's event callbacks. The program's own callbacks are then called from ours.
#include <semaphore.h>

#include <cerrno>

#include "runtime/platform/next_symbol.h"
#include "watch/recorder.h"

namespace stw::watch {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

constinit rt::NextSymbol<int(int, const struct sigaction*, struct sigaction*)> next_sigaction(
    "sigaction");
constinit rt::NextSymbol<int(sem_t*, const timespec*)> next_sem_timedwait("sem_timedwait");

Libgc attached;
std::atomic<Handler> boehm_handler;  // publishes `attached`
std::atomic<GC_on_collection_event_proc> program_on_collection_event;
std::atomic<GC_on_thread_event_proc> program_on_thread_event;

class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = before_; }

 private:
  int before_ = errno;
};

void on_collection_event(GC_EventType type) {
  // The program's callback must not count as waiting for threads, at either end of that wait.
  const bool program_is_first = type == GC_EVENT_PRE_STOP_WORLD;
  const GC_on_collection_event_proc program = program_on_collection_event.load();
  if (program != nullptr && program_is_first) program(type);
  {
    const KeptErrno kept;
    record_collection_event(type);
  }
  if (program != nullptr && !program_is_first) program(type);
}

// Despite its name, the event comes when the signal has been sent, not when the thread has stopped.
void on_thread_event(GC_EventType type, void* thread) {
  if (type == GC_EVENT_THREAD_SUSPENDED) record_signal_to(reinterpret_cast<pthread_t>(thread));
  if (const GC_on_thread_event_proc program = program_on_thread_event.load()) program(type, thread);
}

void on_suspend_signal(int signal, siginfo_t* info, void* context) {
  const KeptErrno kept;
  const Standstill standstill(*static_cast<ucontext_t*>(context));
  boehm_handler.load()(signal, info, context);
}

// Boehm's handler blocks every signal but those with which a user ends a program. Asking the loader
// about any other would make sigaction unsafe in a signal handler.
bool has_shape_of_suspend_handler(const struct sigaction& action) {
  const auto blocks = [&](int signal) { return sigismember(&action.sa_mask, signal) == 1; };
  return action.sa_flags == (SA_SIGINFO | SA_RESTART) && blocks(SIGALRM) && blocks(SIGCHLD) &&
         !blocks(SIGINT) && !blocks(SIGQUIT) && !blocks(SIGTERM);
}

void attach_if_boehm(int signal, Handler handler) {
  const KeptErrno kept;
  const Libgc libgc = Libgc::seen_from(reinterpret_cast<const void*>(handler));
  if (!libgc.is_complete()) return note_reach(Reach::kLibgcOutOfReach);
  if (signal != libgc.suspend_signal()) return;
  attached = libgc;
  if (const auto earlier = libgc.get_on_collection_event()) program_on_collection_event = earlier;
  if (const auto earlier = libgc.get_on_thread_event()) program_on_thread_event = earlier;
  boehm_handler.store(handler);
  start_recording(libgc);
  libgc.set_on_collection_event(on_collection_event);
  libgc.set_on_thread_event(on_thread_event);
}

template <class Callback>
void set_callback(void (*Libgc::*set)(Callback), std::atomic<Callback>& program, Callback wanted,
                  Callback ours, const void* caller) {
  program.store(wanted);
  // Boehm's setter takes its lock, so the old callback is not running once this returns.
  if (boehm_handler.load() != nullptr) return (attached.*set)(ours);
  // We may never attach, as to a libgc without threads.
  Libgc libgc = Libgc::next();
  if (libgc.*set == nullptr) libgc = Libgc::seen_from(caller);
  if (libgc.*set != nullptr) (libgc.*set)(wanted);
}

[[gnu::constructor]] void on_load() {
  const KeptErrno kept;
  next_sigaction.get();
  next_sem_timedwait.get();
  const Libgc libgc = Libgc::next();
  note_reach(libgc.version == nullptr              ? Reach::kPreloaded
             : libgc.stats_while_locked == nullptr ? Reach::kLibgcWithoutThreads
                                                   : Reach::kLibgcLoaded);
}

[[gnu::destructor]] void on_exit() { finish_recording(); }

}  // namespace
}  // namespace stw::watch

using namespace stw;
using namespace stw::watch;

extern "C" {

int sigaction(int signal, const struct sigaction* action, struct sigaction* before) noexcept {
  if (action != nullptr && boehm_handler.load() == nullptr &&
      has_shape_of_suspend_handler(*action)) {
    attach_if_boehm(signal, action->sa_sigaction);
  }
  const Handler boehm = boehm_handler.load();
  struct sigaction wrapped;
  if (action != nullptr && boehm != nullptr && action->sa_sigaction == boehm) {
    wrapped = *action;
    wrapped.sa_sigaction = on_suspend_signal;
    action = &wrapped;
  }
  const int result = next_sigaction.get()(signal, action, before);
  if (result == 0 && before != nullptr && before->sa_sigaction == on_suspend_signal) {
    before->sa_sigaction = boehm;
  }
  return result;
}

// Boehm waits here for the threads to stop. Dividing that wait in two wakes the command for a late
// stop alone, so that it never takes a CPU from a prompt one.
int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  if (const rt::Time late = own_stop_turns_late(); late != rt::kNever) {
    const KeptErrno kept;
    const timespec until = rt::to_timespec(late);
    if (sem_clockwait(semaphore, CLOCK_MONOTONIC, &until) == 0) return 0;
    announce_late_stop();
  }
  return next_sem_timedwait.get()(semaphore, deadline);
}

void GC_set_on_collection_event(GC_on_collection_event_proc callback) {
  set_callback(&Libgc::set_on_collection_event, program_on_collection_event, callback,
               on_collection_event, __builtin_return_address(0));
}

void GC_set_on_thread_event(GC_on_thread_event_proc callback) {
  set_callback(&Libgc::set_on_thread_event, program_on_thread_event, callback, on_thread_event,
               __builtin_return_address(0));
}

GC_on_collection_event_proc GC_get_on_collection_event() { return program_on_collection_event; }

GC_on_thread_event_proc GC_get_on_thread_event() { return program_on_thread_event; }

// AddressSanitizer refuses to start behind a preloaded library, in case that replaces malloc.
const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // extern "C"
