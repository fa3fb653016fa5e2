// A preemption policy: how a running goroutine learns that it should stop, or that its time slice
// is over. docs/add-a-policy.md walks through an example.
//
// A policy cannot make a stop unsafe. The runtime waits for each running mutator whatever the
// policy does, and a mutator stands still only where its roots can be found. The policy decides
// only how soon each one looks at the request, and so a request that is lost costs only time.
#pragma once

#include <stwlab/detail/function_ref.h>
#include <stwlab/records.h>
#include <stwlab/runtime/clock.h>
#include <stwlab/runtime/code.h>
#include <stwlab/runtime/futex.h>
#include <stwlab/runtime/lock.h>
#include <stwlab/runtime/memory.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace stw::rt {

// ---- What a policy can do. Any hook may call any of these. ----

// Something that a stop waits for: a P, with the thread and the goroutine that it is running.
struct Mutator;
using Mutators = std::span<Mutator* const>;

// Counts from 0, and is below kMaxMutators. A mutator keeps its index for the whole run.
int index_of(const Mutator& mutator);
inline constexpr int kMaxMutators = 1024;

// Whether sysmon has found that its present time slice has run out.
bool slice_is_over(const Mutator& mutator);
// Whether the goroutine that it is running needed a signal at the mutator's last stop.
bool needed_signal_last_time(const Mutator& mutator);

// Stores StackPreempt in its stack guard, so that its next check fails. A switch of goroutines can
// undo this, so a policy repeats it in retry().
void trip_guard(const Mutator& mutator);
void trip_guards(Mutators which);

// Interrupts its thread, on which Policy::on_signal() then decides whether it stops there. This
// does nothing if the mutator is not running, or if such a signal is already on its way.
void signal_to_stop(const Mutator& mutator);
// Interrupts its thread, and ends a slice that is over if the thread is in checked code.
void signal_to_end_slice(const Mutator& mutator);

// Under the `page` instrumentation, loops read a page of kPageBytes. Each loaded object has one.
void visit_poll_pages(detail::FunctionRef<void(void* page)> visit);

// Under the `patch` instrumentation, each loop holds a site: an instruction that does nothing, and
// that is a guard check while it is patched. This counts those of the code that is loaded.
std::size_t patch_site_count();
// For start(). Makes the sites ready to be patched, and those of code that is loaded later. Where
// the system forbids that, the run fails with the reason if it is required; if it is optional,
// those sites are never patched.
enum class Patching : std::uint8_t { kRequired, kOptional };
void prepare_patch_sites(Patching need);
// Patches every site, but leaves off once `stopping` has mutators and all of them have stopped.
// One thread at a time may call these two, as in the hooks of a BroadcastPolicy.
void patch_sites(Mutators stopping);
void restore_sites();

// Under the `hotspot` instrumentation, each thread polls through a word of its own. While that is
// armed, a loop's poll faults and a return is a failed check, which disarms it.
class ThreadPoll {
 public:
  constexpr ThreadPoll() = default;
  // The stopper can use the result until the restart, and sysmon until its hook returns.
  static ThreadPoll of(const Mutator& mutator);
  static ThreadPoll own();

  void arm() const;
  void disarm() const;

 private:
  explicit ThreadPoll(const void** word) : word_(word) {}

  const void** word_ = nullptr;
};

// The instruction at which the CPU has raised SIGSEGV, SIGBUS, SIGILL or SIGFPE.
struct Fault {
  int signal;
  const void* address;  // for SIGSEGV and SIGBUS, the memory that it could not reach
  std::uintptr_t instruction;
  bool is_page_poll;    // it is a poll of the `page` instrumentation, of kPagePollBytes
  bool is_thread_poll;  // it reads through an armed ThreadPoll, and has kThreadPollBytes
};

// Where a signal_to_stop() has found the thread.
struct Interruption {
  const Mutator& mutator;
  CodeKind code;
  std::uintptr_t instruction;
};

// ---- What a policy is ----

// Apart from start(), the hooks run while other threads may stand still inside libc. So they must
// not call malloc or stdio, throw, or wait for anything that a goroutine could hold.
//
// One thread at a time is the stopper, and what it did is visible to the next. So state that only
// request(), retry() and withdraw() use needs no lock. The other hooks run beside them.
class Policy {
 public:
  struct Traits {
    std::string_view name;         // for --preempt, and in tables
    std::string_view models;       // the runtimes that work this way
    std::string_view description;  // one line, for `stwlab list`
    // The widest class of code in which it can stop a goroutine. `stwlab check` tests this claim.
    Reach reach = Reach::kFunctionEntries;
    // The checks that workloads are compiled with: "entry", "loop", "page", "hotspot" or "patch".
    // A policy that reaches kOwnCode or further needs no polls, and can run "entry" code too.
    std::string_view instrumentation = "entry";
    // Whether sysmon trips the guard of a goroutine that has used up its time slice.
    bool time_slices = true;
    // If false, a late goroutine whose guard has not been tripped gets the cause `not-asked`.
    bool stopper_asks = true;
    // Whether end_slice() is to be called.
    bool insists_on_slices = false;
    // Go's sysmon rests while the world is being stopped, and by default so does ours.
    bool sysmon_works_during_stops = false;
    // The syscall or other slow step of request() and retry(), if any. They are then timed, and a
    // stop that they make late is blamed on this name and not on the program.
    std::string_view asks_with = {};
  };

  constexpr explicit Policy(const Traits& traits) : traits_(traits) {}
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;

  const Traits& traits() const { return traits_; }

  // Called once, if this is the run's policy, before the runtime starts any thread. It may use all
  // of libc. If it throws, stw::run() throws the same exception.
  virtual void start() {}

  // Called by the stopper as a stop begins, with every other mutator that is running. It is not
  // called if there is none. The time that it takes is part of the time-to-safepoint.
  virtual void request(Mutators /*running*/) {}

  // Called by the stopper with the mutators that have yet to stop, which are never none: first
  // when first_retry() has passed since the request, and then once in each retry period.
  virtual void retry(Mutators /*late*/) {}
  // Asked at each stop, after request(). By default it is the run's retry period.
  virtual Duration first_retry() const;

  // Called by the stopper just before each restart, also of a stop that timed out, and of one for
  // which request() was not called. It undoes whatever would still hinder the mutators.
  virtual void withdraw() {}

  // Called by sysmon, if the policy `insists_on_slices`, for a running mutator whose slice is over
  // and that has not answered its tripped guard within one sysmon period. It may sleep briefly.
  virtual void end_slice(const Mutator& /*mutator*/) {}

  // Called in the handler of a signal_to_stop(), on the interrupted thread, unless that thread is
  // in a section of the runtime that cannot stop. Returns whether it stands still here. If not,
  // the signal counts as refused. It is safe to accept anywhere.
  virtual bool on_signal(const Interruption& at) { return at.code == CodeKind::kChecked; }

  // Called in the handler of a fault, on whichever thread raised it. Returns 0 if the fault is not
  // the policy's own doing, which leaves it to the program's handler or makes it a crash.
  // Otherwise returns the length of the instruction, which must have no effect that the code needs.
  // The thread then goes on after it, as if a check had failed there.
  virtual std::size_t on_fault(const Fault& /*fault*/) { return 0; }

 protected:
  ~Policy() = default;

 private:
  Traits traits_;
};

// A base for policies that trip the guard of every running mutator at once, and again at each
// retry.
class TrippingPolicy : public Policy {
 public:
  using Policy::Policy;

  void request(Mutators running) override { trip_guards(running); }
  void retry(Mutators late) override { trip_guards(late); }

 protected:
  ~TrippingPolicy() = default;
};

// A base for policies that trip guards, and also do something that reaches the loops of all the
// mutators at once. That lasts from a request until the restart, or briefly to end a time slice.
class BroadcastPolicy : public TrippingPolicy {
 public:
  using TrippingPolicy::TrippingPolicy;

  void request(Mutators running) override;
  void withdraw() override;
  void end_slice(const Mutator& mutator) override;

 protected:
  ~BroadcastPolicy() = default;

 private:
  // The stopper and sysmon take turns to call these. A broadcast may come while another is in
  // force, and one recall ends them both. For a time slice, no mutator is `stopping`.
  virtual void broadcast(Mutators stopping) = 0;
  virtual void recall() = 0;

  void hold(Mutators stopping);
  void release();

  SpinLock lock_;
  int holders_ = 0;  // under lock_
  bool held_by_stopper_ = false;
};

// Makes `policy` one that a run can choose by name. It must last as long as the process.
void register_policy(Policy& policy);

template <class Class>
struct RegisteredPolicy {
  RegisteredPolicy() : policy() { register_policy(policy); }
  // The policy is never destroyed, since stops go on while a program's static objects are.
  ~RegisteredPolicy() {}  // NOLINT(modernize-use-equals-default): that would delete it

  union {
    Class policy;
  };
};

}  // namespace stw::rt

// Registers one object of `Class` as the file is loaded. A file holds one policy.
#define STW_POLICY(Class) static ::stw::rt::RegisteredPolicy<Class> stw_registered_policy
