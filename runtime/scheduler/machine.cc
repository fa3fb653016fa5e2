#include "runtime/scheduler/machine.h"

#include <cxxabi.h>
#include <pthread.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "runtime/mutator/placement.h"
#include "runtime/mutator/program_signals.h"
#include "runtime/observe/sample.h"
#include "runtime/roots/guests.h"
#include "runtime/scheduler/idle.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/stop/world.h"

namespace stw::rt {
namespace {

constexpr std::size_t kThreadStackBytes = std::size_t{2} << 20;

std::array<Machine*, kMaxMachines> machines;
std::atomic<int> machines_created;  // publishes that many of `machines`

void* run_machine(void* argument) {
  auto& m = *static_cast<Machine*>(argument);
  set_region_depth(1);  // its own stack is all runtime
  store_guard(0);
  attach_to_this_thread(m);
  m.context.adopt_thread();
  list_as_guest();
  settings.run_thread([&] {
    if (m.offered == nullptr) add_idle_machine(m);
    await_processor(m);
    schedule_forever(m);
  });
  return nullptr;
}

}  // namespace

Machine* new_machine() {
  const int index = machines_created.load();
  if (index == kMaxMachines) {
    report_failure(
        "out of threads: the limit is %d, and each goroutine that is in "
        "stw::blocking or was preempted by a signal holds one",
        kMaxMachines);
    return nullptr;
  }
  auto* m = static_cast<Machine*>(reserve_memory(sizeof(Machine), "a thread"));
  m->samples = static_cast<SampleSet*>(reserve_memory(sizeof(SampleSet), "a thread"));
  m->fault_stack = reserve_memory(kFaultStackBytes, "a thread");
  m->random.seed(settings.seed * kMaxMachines + index);
  machines[index] = m;
  machines_created.store(index + 1);
  return m;
}

void attach_to_this_thread(Machine& m) {
  detail::store_thread_field<offsetof(detail::ThreadState, thread)>(
      static_cast<MutatorThread*>(&m));
  m.errno_location = &errno;
  m.exceptions = reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals());
  m.guard = guard_address();
  m.region_depth = &stw_thread.region_depth;
  m.probe.attach_to_this_thread();
  prepare_thread_for_signals(m.fault_stack);
  m.thread.store(m.probe.id());
}

void detach_from_this_thread(Machine& m) {
  leave_runtime();
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  sigaltstack(&none, nullptr);
  m.thread.store(0);
  // A request that was on its way would keep the record's next thread from being signalled.
  m.signal_requests.store(0);
}

void create_machine(Processor* p) {
  Machine* m = new_machine();
  if (m == nullptr) return;
  // The last page is left out, so that a reader surely stays clear of the guard page.
  m->stack_bytes = settings.stack_size - kPageBytes;
  m->offered = p;
  m->offered_spinning = true;
  if (p != nullptr) m->bell.ring();

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kThreadStackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread;
  const int error = pthread_create(&thread, &attributes, run_machine, m);
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    report_failure("out of threads: cannot start thread %d: %s (see ulimit -u)", machine_count(),
                   std::strerror(error));
  }
}

int machine_count() { return machines_created.load(); }

std::span<Machine* const> all_machines() { return std::span(machines).first(machine_count()); }

Machine* machine_of_thread(pid_t thread) {
  for (Machine* m : all_machines()) {
    if (m->thread.load() == thread) return m;
  }
  return nullptr;
}

void offer_processor(Machine& m, Processor& p, bool spinning) {
  // Moved before it wakes, or it would first have to wait for its old CPU.
  if (settings.pin) bind_to_cpu(m, p);
  m.offered = &p;
  m.offered_spinning = spinning;
  m.bell.ring();
}

void await_processor(Machine& m) {
  m.bell.wait();
  m.spinning = m.offered_spinning;
  if (!cpus_are_short()) leave_shared_cpu();
  acquire_processor(m, *m.offered);
}

void leave_runtime() {
  detail::store_thread_field<offsetof(detail::ThreadState, mutator)>(static_cast<void*>(nullptr));
  detail::store_thread_field<offsetof(detail::ThreadState, thread)>(static_cast<void*>(nullptr));
  detail::store_thread_field<offsetof(detail::ThreadState, storage)>(kNoStorage.data());
  store_guard(0);
}

void acquire_processor(Machine& m, Processor& p) {
  STW_CHECK(p.is(MutatorState::kIdle));
  if (settings.pin) bind_to_cpu(m, p);
  p.thread.store(&m, std::memory_order_relaxed);
  p.guard.store(m.guard, std::memory_order_relaxed);
  p.activity.store(Activity::kRuntime, std::memory_order_relaxed);
  set_processor(m, &p);
  p.status.store(MutatorState::kRunning);
  stand_still_if_stopping(p);
}

Processor& release_processor(Machine& m) {
  Processor& p = *m.processor;
  set_processor(m, nullptr);
  leave_running(p, MutatorState::kIdle);
  return p;
}

std::array<char, 128> describe_caller() {
  const Region region;
  const Machine* m = current_machine();
  if (m == nullptr) return {"a thread outside the runtime"};
  if (m->goroutine == nullptr) return {"the runtime"};
  const Goroutine& g = *m->goroutine;
  std::array<char, 128> text;
  std::snprintf(text.data(), text.size(),
                g.name[0] == '\0' ? "%s %" PRIu64 : "%s %" PRIu64 " \"%s\"",
                g.adopted ? "thread" : "goroutine", g.id, g.name.data());
  return text;
}

void fail_outside_goroutine(std::string_view action) {
  fail_run("%s: %.*s is for goroutines, outside stw::blocking", describe_caller().data(),
           static_cast<int>(action.size()), action.data());
}

void require_goroutine(std::string_view action) {
  const Region region;
  machine_for(action);
}

void on_system_stack(FunctionRef<void()> call) {
  const Region region;
  Machine& m = *current_machine();
  Goroutine* g = std::exchange(m.goroutine, nullptr);
  if (g == nullptr) return call();
  if (g->adopted) {
    call();  // the thread has no other stack
  } else {
    m.context.borrow(g->context, call);
  }
  m.goroutine = g;
}

}  // namespace stw::rt
