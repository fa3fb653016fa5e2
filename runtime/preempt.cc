#include "runtime/preempt.h"

#include "runtime/foreign_locks.h"
#include "runtime/scheduler.h"
#include "runtime/stack.h"
#include "runtime/world.h"

namespace stw::rt {
namespace {

void stop_if_asked(Machine& m, bool by_signal) {
  if (!is_stopping(stop_epoch().load())) return;
  Goroutine& g = *m.goroutine;
  if (g.foreign_locks != 0 && world.sparing_lock_holders.load()) return;
  Processor& p = *m.processor;
  stop_in_place(m);
  // Not before: it shares the line that the stopper was watching.
  p.stopped_by_signal.store(by_signal ? &g : nullptr, std::memory_order_relaxed);
}

bool should_yield(const Machine& m) {
  return m.processor->slice_is_over() && m.goroutine->foreign_locks == 0;
}

// A request that is refused here, or whose mark this store overwrites, is put again by the
// stopper's retry, by sysmon's next round, or when the last foreign lock is released.
void answer_mark(Machine& m) {
  store_guard(m.goroutine->guard);
  if (m.processor == nullptr) return;  // the end of the syscall looks at both flags
  stop_if_asked(m, false);
  if (!should_yield(m)) return;
  bump(m.processor->preemptions);
  const OnceState once;
  requeue(m, false);
  stop_if_asked(*current_machine(), false);
}

}  // namespace

void answer_signal(Machine& m, bool may_end_slice) {
  const Region region;
  const int saved_errno = *m.errno_location;
  stop_if_asked(m, true);
  if (may_end_slice && should_yield(m)) {
    bump(m.processor->preemptions);
    requeue(m, true);
  }
  *m.errno_location = saved_errno;
}

}  // namespace stw::rt

// Go's morestack: the check failed because the stack has to grow, or because the guard is marked.
extern "C" [[gnu::visibility("hidden")]] void stw_answer_check(std::uintptr_t stack_pointer) {
  using namespace stw::rt;
  if (current_machine() == nullptr) return store_guard(0);  // the probe of code_map.cc
  if (in_runtime()) return;
  const Region region;
  Machine& m = *current_machine();
  Goroutine& g = *m.goroutine;
  // Not a stack of the program's own making, such as a signal stack.
  if (stack_pointer < g.guard &&
      stack_pointer >= reinterpret_cast<std::uintptr_t>(stack_base(g.stack_top))) {
    std::uintptr_t unmarked = g.guard;
    grow_stack(g, stack_pointer);
    std::atomic_ref(*m.guard).compare_exchange_strong(unmarked, g.guard);
  }
  if (load_guard() == kStackPreempt) answer_mark(m);
}

void stw::detail::reach_safepoint() {
  using namespace rt;
  if (in_runtime()) return;
  const Region region;
  if (Machine* m = current_machine()) answer_mark(*m);
}
