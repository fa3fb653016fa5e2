// stw::blocking. The goroutine's P stays its own, in kSyscall, until sysmon takes it.
#include <mutex>

#include "runtime/base/torture.h"
#include "runtime/mutator/signals.h"
#include "runtime/observe/trace.h"
#include "runtime/roots/guests.h"
#include "runtime/scheduler/goroutine_roots.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

class Syscall {
 public:
  // The caller's Region ends here, and begins again in the destructor.
  Syscall(Machine& m, void* roots)
      : m_(m), p_(*m.processor), status_(MutatorState::kSyscall, ++p_.syscalls) {
    Goroutine& g = *m.goroutine;
    if (settings.trace) [[unlikely]]
      entered_ = trace_departure(p_);
    g.held_stack_pointer = roots;
    g.change_state(GoroutineState::kRunning, GoroutineState::kSyscall);
    set_processor(m, nullptr);
    m.in_syscall.store(true, std::memory_order_relaxed);
    torture();
    leave_running(p_, status_);
    keep_signals_from_syscall(m);
    set_region_depth(0);
  }

  ~Syscall() {
    if (current_machine() == nullptr) [[unlikely]]
      return;  // the call was a fork, and this is the child
    set_region_depth(1);
    Goroutine& g = *m_.goroutine;
    m_.in_syscall.store(false, std::memory_order_relaxed);
    if (settings.trace) [[unlikely]]
      trace_syscall(p_, g, entered_);
    torture();
    if (p_.status.compare_exchange_strong(status_, MutatorState::kRunning)) [[likely]] {
      set_processor(m_, &p_);
      stand_still_if_stopping(p_);
      hand_over_roots(g);
      g.change_state(GoroutineState::kSyscall, GoroutineState::kRunning);
      if (settings.trace) [[unlikely]]
        trace_switch(p_);
      if (p_.slice_is_over()) store_guard(kStackPreempt);
    } else {
      find_processor(g);
    }
    g.held_stack_pointer = nullptr;
  }

  Syscall(const Syscall&) = delete;
  Syscall& operator=(const Syscall&) = delete;

 private:
  // Takes an idle P, or else waits in the global queue.
  [[gnu::noinline]] void find_processor(Goroutine& g) {
    g.change_state(GoroutineState::kSyscall, GoroutineState::kRunnable);
    shared.lock.lock();
    shared.external_waits.fetch_sub(1);
    if (Processor* p = take_idle_processor()) {
      shared.lock.unlock();
      const int saved_errno = *m_.errno_location;
      acquire_processor(m_, *p);
      hand_over_roots(g);
      begin_running(m_, {&g, false});
      *m_.errno_location = saved_errno;
      return;
    }
    const auto publish = [&] {
      shared.queue.push(g);
      shared.lock.unlock();
    };
    if (g.keeps_thread()) return lend_processor(m_, publish);
    publish();
    switch_away(m_);
  }

  Machine& m_;
  Processor& p_;
  MutatorStatus status_;
  Time entered_;
};

}  // namespace
}  // namespace stw::rt

void stw::detail::call_blocking(FunctionRef<void()> call) {
  using namespace rt;
  if (!holds_processor()) return call();  // nested, or on a thread that no stop waits for
  {
    const Region region;
    Machine& m = *current_machine();
    begin_blocking_as_guest(m.goroutine->stack_top);
    const Syscall syscall(m, spill_registers());
    const struct Guest {
      ~Guest() { end_blocking_as_guest(); }
    } guest;
    call();
  }
  safepoint();
}
