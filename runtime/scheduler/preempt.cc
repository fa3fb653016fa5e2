#include "runtime/scheduler/preempt.h"

#include "runtime/mutator/code_map.h"
#include "runtime/mutator/program_signals.h"
#include "runtime/mutator/signals.h"
#include "runtime/mutator/thread_poll.h"
#include "runtime/platform/once_state.h"
#include "runtime/roots/guests.h"
#include "runtime/scheduler/program_threads.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/stack.h"
#include "runtime/scheduler/stopping.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

// Locks and signal handlers put the end of a slice off, but not for ever: whatever they are waiting
// for may need this P.
constexpr Duration kLongestReprieve = std::chrono::milliseconds(500);

bool is_spared(const Goroutine& g, bool in_handler) {
  const Spared spared = world.spared.load();
  if (spared == Spared::kNobody) return false;
  if (spared == Spared::kEveryLockHolder && g.mutexes != 0) return true;
  return g.foreign_locks != 0 || in_handler;
}

void stop_if_asked(Machine& m, bool by_signal, bool in_handler) {
  if (!is_stopping(stop_epoch().load())) return;
  Goroutine& g = *m.goroutine;
  if (is_spared(g, in_handler)) return;
  Processor& p = *m.processor;
  stop_in_place(m);
  // Written after the stop: this field shares a cache line with `status`, on which the stopper
  // spins.
  p.stopped_by_signal.store(by_signal ? &g : nullptr, std::memory_order_relaxed);
}

bool reprieve_is_over(Machine& m) {
  const auto slice = std::pair(m.processor, m.processor->slice.load(std::memory_order_relaxed));
  if (m.reprieved_slice != slice) {
    m.reprieved_slice = slice;
    m.reprieved_since = now();
  }
  return now() - m.reprieved_since > kLongestReprieve;
}

// Returns whether it did. A handler may have interrupted anything, malloc too, so it counts as
// holding a lock.
bool yield_if_slice_is_over(Machine& m, bool keep_thread, bool in_handler) {
  if (!m.processor->slice_is_over()) return false;
  const Goroutine& g = *m.goroutine;
  // Where signals go astray, a thread that waited for the lock could not be made to give up its P.
  if ((g.foreign_locks != 0 || in_handler) && (kSignalsGoAstray || !reprieve_is_over(m))) {
    return false;
  }
  bump(m.processor->preemptions);
  const OnceState once;
  requeue(m, keep_thread || in_handler || g.keeps_thread());
  return true;
}

// A request that is refused here, or whose tripped guard this store overwrites, is put again by the
// stopper's retry, by sysmon's next round, or when the last lock is released.
void answer_tripped_guard(Machine& m, bool keep_thread = false) {
  if (m.processor != nullptr && !is_on_stack(*m.goroutine, __builtin_frame_address(0))) {
    if (in_program_handler()) return;  // it stays tripped, for the first check after the handler
    fail_run(
        "%s runs on a stack of the program's own making, which is no root; use goroutines "
        "in place of fibers",
        describe_caller().data());
  }
  store_guard(m.goroutine->guard);
  if (m.processor == nullptr) return;  // the end of the syscall looks at both flags
  // Finding out takes a syscall, which an ordinary stop must not wait for.
  stop_if_asked(m, false, world.spared.load() != Spared::kNobody && in_program_handler());
  if (!m.processor->slice_is_over()) return;
  const bool in_handler = in_program_handler();
  if (yield_if_slice_is_over(m, keep_thread, in_handler)) {
    stop_if_asked(*current_machine(), false, in_handler);
  }
}

}  // namespace

bool is_on_stack(const Goroutine& g, const void* address) {
  return address >= stack_base(g) && address <= g.stack_top;
}

void answer_signal(Machine& m, bool may_end_slice, bool in_handler) {
  const Region region;
  const int saved_errno = *m.errno_location;
  stop_if_asked(m, true, in_handler);
  if (may_end_slice) yield_if_slice_is_over(m, true, in_handler);
  *m.errno_location = saved_errno;
}

// An unlock is no safepoint of its own: an ordinary stop still has to wait for the next check.
void answer_at_unlock(const void* caller) {
  if (in_runtime()) return;
  const Region region;
  Machine& m = *current_machine();
  if (m.processor == nullptr) return;
  const bool run_is_ending = world.spared.load() != Spared::kNobody;
  if (!m.processor->slice_is_over() && !run_is_ending) return;

  const CodeKind place = kind_of(reinterpret_cast<std::uintptr_t>(caller));
  if (caller == nullptr || place == CodeKind::kRuntime) return store_guard(kStackPreempt);
  answer_tripped_guard(m,
                       place == CodeKind::kForeign);  // a library does not expect to change threads
}

}  // namespace stw::rt

// Go's morestack: the check failed because the stack has to grow, or because the guard is tripped.
extern "C" [[gnu::visibility("hidden")]] void stw_answer_check(std::uintptr_t stack_pointer) {
  using namespace stw::rt;
  if (take_thread_poll()) store_guard(kStackPreempt);
  if (current_machine() == nullptr) {
    if (!answer_program_check()) answer_plain_check();
    return;
  }
  if (in_runtime()) return;
  const Region region;
  Machine& m = *current_machine();
  Goroutine& g = *m.goroutine;
  // Not a stack of the program's own making, such as a signal stack.
  if (stack_pointer < g.guard &&
      stack_pointer >= reinterpret_cast<std::uintptr_t>(stack_base(g.stack_top))) {
    std::uintptr_t untripped = g.guard;
    grow_stack(g, stack_pointer);
    std::atomic_ref(*m.guard).compare_exchange_strong(untripped, g.guard);
  }
  if (load_guard() == kStackPreempt) answer_tripped_guard(m);
}

void stw::detail::reach_safepoint() {
  using namespace rt;
  if (in_runtime()) return;
  const Region region;
  if (Machine* m = current_machine()) answer_tripped_guard(*m);
}
