#include "runtime/scheduler/spawn.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <typeinfo>

#include "runtime/observe/trace.h"
#include "runtime/scheduler/find_work.h"
#include "runtime/scheduler/goroutine_roots.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/stack.h"

namespace stw::rt {
namespace {

constexpr std::uint64_t kIdBatch = 64;

alignas(kCacheLineBytes) std::atomic<std::uint64_t> ids_used;

void set_name(Goroutine& g, std::string_view name) {
  std::size_t length = std::min(name.size(), g.name.size() - 1);
  // Never cut a UTF-8 character in two.
  while (length > 0 && length < name.size() && (name[length] & 0xc0) == 0x80) --length;
  if (length != 0) std::memcpy(g.name.data(), name.data(), length);
  g.name[length] = '\0';
}

[[noreturn, gnu::noinline]] void fail_uncaught(const char* what) {
  const std::type_info* type = abi::__cxa_current_exception_type();
  const char* name =
      type == nullptr ? nullptr : abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
  fail_run("uncaught exception in %s: %s%s%s", describe_caller().data(),
           name == nullptr ? "of unknown type" : name, *what == '\0' ? "" : ": ", what);
}

[[gnu::noinline]] void run_body(Goroutine& g) {
  // On the stack, the closure may change with no write barrier.
  detail::InlineClosure closure = g.closure;
  g.closure = {};
  set_region_depth(0);
  try {
    safepoint();
    g.entry(closure.bytes);
  } catch (const std::exception& error) {
    fail_uncaught(error.what());
  } catch (...) {
    fail_uncaught("");
  }
  // A stop that this goroutine held up is answered under its name.
  if (detail::stop_requested()) detail::reach_safepoint();
  set_region_depth(1);
}

void start(std::string_view name, void (*entry)(void*), const detail::InlineClosure& closure,
           bool system) {
  {
    const Region region;
    Processor& p = *machine_for("stw::go").processor;
    run_next(p, create_goroutine(p, name, entry, closure, system));
  }
  safepoint();
}

}  // namespace

std::uint64_t live_goroutines() {
  // The counts only grow, so in this order the result is never too low.
  std::uint64_t live = 0;
  for (const Processor& p : processors) live -= p.finished.load();
  for (const Processor& p : processors) live += p.spawned.load();
  return live;
}

void end_run_if_finished() {
  if (live_goroutines() == 0) report_ending(Outcome::kOk, EndedBy::kFinished);
}

Goroutine& create_goroutine(Processor& p, std::string_view name, void (*entry)(void*),
                            const detail::InlineClosure& closure, bool system) {
  Goroutine& g = take_slot(p);
  hand_over_roots(g);  // it has none, but a marker must be done with the slot
  if (p.next_id % kIdBatch == 0)
    p.next_id = ids_used.fetch_add(kIdBatch, std::memory_order_relaxed);
  g.id = ++p.next_id;
  g.stack_top = nullptr;
  g.foreign_locks = 0;
  g.mutexes = 0;
  g.tied = false;
  g.adopted = false;
  g.system = system;
  g.entry = entry;
  g.closure = closure;
  set_name(g, name);
  g.change_state(GoroutineState::kDead, GoroutineState::kRunnable);
  if (!system) bump(p.spawned, std::memory_order_release);
  return g;
}

void retire(Processor& p, Goroutine& g) {
  if (!g.system) bump(p.finished, std::memory_order_release);
  g.change_state(GoroutineState::kRunning, GoroutineState::kDead);
  give_slot(p, g);
}

void attach_stack(Goroutine& g, char* top) {
  g.stack_top = top;
  g.guard = initial_guard(top);
}

// A goroutine that has not yet run takes over the stack of one that ends, with no switch at all.
void run_goroutines() {
  Context::finish_first_switch();
  for (;;) {
    Goroutine& g = *current_machine()->goroutine;
    *current_machine()->exceptions = {};
    run_body(g);

    Machine& m = *current_machine();
    Processor& p = *m.processor;
    char* const top = g.stack_top;
    check_stack(g);
    shrink_stack(g);
    end_span(p);
    const Choice choice = choose_nearby(p);
    if (choice.goroutine == nullptr || choice.goroutine->stack_top != nullptr) {
      retire(p, g);
      give_stack(p, top);
      Context::abandon_for(prepare_switch(m, choice));
    }
    hand_over_roots(*choice.goroutine);
    attach_stack(*choice.goroutine, top);
    choice.goroutine->context.inherit(g.context);
    retire(p, g);
    begin_running(m, choice);
  }
}

void go_system(std::string_view name, void (*body)(void*), void* argument) {
  const auto call = [body, argument] { body(argument); };
  start(name, detail::call_closure<decltype(call)>, detail::make_closure(call), true);
}

}  // namespace stw::rt

namespace stw {

void detail::spawn(std::string_view name, void (*entry)(void*), const InlineClosure& closure) {
  rt::start(name, entry, closure, false);
}

std::uint64_t goroutine_id() {
  const rt::Region region;
  const rt::Machine* m = rt::current_machine();
  return m == nullptr ? 0 : m->goroutine->id;
}

int processor_id() {
  const rt::Region region;
  return rt::machine_for("stw::processor_id").processor->id;
}

int procs() { return rt::settings.procs; }

}  // namespace stw
