// Keeps the instrument's own signals out of the libc calls that a signal would cut short.
//
// Measuring must not change the program, but looking at a thread and then signalling it always
// races with its falling asleep. So this library stands in for each call that can fail with EINTR
// in spite of SA_RESTART. The stand-in uses the handshake of signals.h: the thread announces the
// call and then lets any signal land, and a sender counts itself in and then looks for the call.
//
// A guest parks for the length of each of these calls, and of some others that can sleep for long.
#include "runtime/mutator/signals.h"
#include "runtime/platform/context.h"
#include "runtime/platform/next_symbol.h"
#include "runtime/roots/guests.h"
#include "runtime/wait/long_calls.h"

// ThreadSanitizer learns from these calls which threads have talked through a descriptor, and this
// library's own would bypass it. It cannot sample a thread anyway.
#ifndef __SANITIZE_THREAD__

namespace stw::rt {
namespace {

class AnnouncedCall {
 public:
  [[gnu::always_inline]] AnnouncedCall() {
    if (current_mutator() == nullptr || region_depth() != 0) return;
    MutatorThread& thread = *current_thread();
    if (thread.calls.load(std::memory_order_relaxed) % 2 != 0) return;  // in a signal handler
    thread_ = &thread;
    note_call_site(thread.call_site);
    thread.calls.fetch_add(1);
    keep_signals_from_syscall(thread);
  }

  ~AnnouncedCall() {
    if (thread_ != nullptr) bump(thread_->calls, std::memory_order_release);
  }

  AnnouncedCall(const AnnouncedCall&) = delete;
  AnnouncedCall& operator=(const AnnouncedCall&) = delete;

 private:
  // The stopper samples the thread from these, since it may send no signal.
  [[gnu::always_inline]] static void note_call_site(Registers& site) {
    asm volatile("movq %%rbp, %0; movq %%rsp, %1; leaq 0(%%rip), %%rax; movq %%rax, %2"
                 : "=m"(site.values[Registers::kRbp]), "=m"(site.values[Registers::kRsp]),
                   "=m"(site.values[Registers::kRip])
                 :
                 : "rax");
    site.known = 1U << Registers::kRbp | 1U << Registers::kRsp | 1U << Registers::kRip;
  }

  MutatorThread* thread_ = nullptr;
};

// Each of the calls takes up to seven integers or pointers, and returns one. The ABI passes those
// alike whatever their types, and a function ignores the ones that it does not have.
using AnyCall = long(long, long, long, long, long, long, long);

[[gnu::noinline]] long call_parked(AnyCall* call, long a, long b, long c, long d, long e, long f,
                                   long g) {
  const ParkedGuest parked(spill_registers());
  return call(a, b, c, d, e, f, g);
}

}  // namespace

namespace libc {

#define STW_FORWARD(name, announcement)                                                 \
  static constinit NextSymbol<AnyCall> next_##name(#name);                              \
  long name(long, long, long, long, long, long, long) asm(#name);                       \
  long name(long a, long b, long c, long d, long e, long f, long g) {                   \
    if (is_running_guest()) return call_parked(next_##name.get(), a, b, c, d, e, f, g); \
    announcement;                                                                       \
    return next_##name.get()(a, b, c, d, e, f, g);                                      \
  }
#define STW_FORWARD_ANNOUNCED(name) STW_FORWARD(name, const AnnouncedCall call)
#define STW_FORWARD_UNANNOUNCED(name) STW_FORWARD(name, )
STW_INTERRUPTIBLE_CALLS(STW_FORWARD_ANNOUNCED)
STW_LONG_CALLS(STW_FORWARD_UNANNOUNCED)

[[gnu::constructor(101)]] static void find_originals() {
#define STW_FIND(name) next_##name.get();
  STW_INTERRUPTIBLE_CALLS(STW_FIND)
  STW_LONG_CALLS(STW_FIND)
}

}  // namespace libc
}  // namespace stw::rt

#endif
