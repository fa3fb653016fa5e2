// All that a collector sees of the runtime: stopping the world, the roots, and per-P storage.
#pragma once

#include <stwlab/detail/function_ref.h>
#include <stwlab/records.h>
#include <stwlab/runtime/clock.h>
#include <stwlab/runtime/region.h>
#include <stwlab/sync.h>

#include <cstddef>
#include <string_view>

namespace stw::rt {

using detail::FunctionRef;

// ---- Stopping the world ----

// Proof that the world is stopped. While one exists, no other goroutine runs managed code.
// A stopped thread may be inside malloc, stdio or the loader, so its holder uses none of them.
class WorldStop {
 public:
  WorldStop(const WorldStop&) = delete;
  WorldStop& operator=(const WorldStop&) = delete;

  // This stop's entry in the log, for the collector to fill in.
  CollectorWork& work() const { return work_; }

  // Calls `task(p)` on the caller, and on up to `helpers` other Ps as they turn up: stopped ones
  // and idle ones alike. `p` is the P's id. Returns once the caller's call and every call that had
  // begun by then have returned, so the task must be able to finish with no helper at all.
  // Helpers may be in a signal handler, with 64 KiB of stack.
  void run_in_parallel(int helpers, FunctionRef<void(int p)> task) const;

 private:
  friend class Stopper;
  explicit WorldStop(CollectorWork& work) : work_(work) {}

  CollectorWork& work_;
};

enum class StopOutcome {
  kDone,
  kTimedOut,  // given up at the deadline, and recorded
  kGaveWay,   // another goroutine was stopping the world: the caller stood still for that instead
};

struct StopRequest {
  StopReason reason = StopReason::kHeap;
  // The work runs on threads of its own, so stopped Ps sleep at once instead of spinning.
  bool needs_cpus = false;
};

// Stops the world, runs `work` on the thread's own stack, and restarts. For a goroutine outside
// any Region. `work` must not throw.
StopOutcome stop_the_world(StopRequest request, FunctionRef<void(const WorldStop&)> work);

// Busy-waits until every P that the last stop held is running again. A stop requested sooner would
// find them still stopped, and measure nothing. For a goroutine outside any Region.
void await_restart();

// ---- Roots ----

// Receives word-aligned ranges of memory that may hold pointers.
using RangeVisitor = FunctionRef<void(const void* begin, const void* end)>;

// The roots are these three. All may be called from any thread, and none allocates, or takes a
// lock that a stopped goroutine could hold.
// Globals, the blocks from malloc that may hold pointers, and the stacks of threads that run the
// program with no P. Stores to them have no barrier.
void visit_globals(const WorldStop&, RangeVisitor visit);
// Boxed closures, values in channels, and whatever else is in a root block.
void visit_root_blocks(const WorldStop&, RangeVisitor visit);
// The stack, registers and closure of the goroutine in `slot`, if there is one.
void visit_goroutine(const WorldStop&, std::size_t slot, RangeVisitor visit);
// Steady during a stop. It follows the goroutines that there are now, with a few spare for each P.
std::size_t goroutine_slots();

// A snapshot of the goroutines and root blocks, for marking beside the program, that costs the
// stop nothing. Every pointer that they hold at the stop is handed over before it is lost. Globals
// are not included.
//   `shade_roots` gets each root once: a goroutine before it next runs, and the rest through
//   advance_root_snapshot().
//   `shade_overwritten` gets a value before it leaves its channel or block, or is overwritten in
//   the heap other than through a Ptr. These follow the program's traffic, not the size of its
//   roots.
// Both run in a Region, on a thread that holds a P, perhaps under a runtime lock or in a signal
// handler.
using Shade = void (*)(const void* begin, const void* end);
void begin_root_snapshot(const WorldStop&, Shade shade_roots, Shade shade_overwritten);
// Hands over a bounded piece. Returns false once none is left to begin: pieces that others have
// begun are complete by the next stop. Call it in a Region.
bool advance_root_snapshot();
void end_root_snapshot(const WorldStop&);

// ---- Per-P storage ----

// Zeroed at the start, and aligned to a cache line. detail::processor_storage() is the caller's.
inline constexpr std::size_t kProcessorStorageBytes = 8192;
void* storage_of(int p);
// The Ps have ids below this. It is steady during a stop, and otherwise grows only for a program
// with threads of its own, up to the number that the collector was made for.
int processors_in_use();

// ---- Services ----

// Fails the run, naming `action`, unless the caller is a goroutine outside stw::blocking.
void require_goroutine(std::string_view action);

// Runs `call` in a Region on the thread's own stack. It must not throw.
void on_system_stack(FunctionRef<void()> call);

// A goroutine that is no part of the workload: it neither keeps the run alive nor hides a deadlock.
// It has no checks, so it calls safepoint() between short pieces of work. Its stack is no root.
void go_system(std::string_view name, void (*body)(void* argument), void* argument);

// For a system goroutine that is busy, since a run otherwise ends only once every P is idle.
// Ends the run if the workload has no goroutine left.
void end_run_if_finished();

// A counting semaphore that parks goroutines. release() never switches, and may be called in a
// Region or during a stop.
class Semaphore {
 public:
  void acquire();
  void release();

 private:
  detail::WaitList waiters_;
};

// Whether a goroutine, or a timer that is due, is waiting for the caller's P.
bool work_is_waiting();
int idle_processors();

// Notes that the calling goroutine was kept from its own work. Call it in a Region.
void record_stall(StallKind kind, Time begin, Time end);

// Ends the run with no failure, and never resumes the calling goroutine.
[[noreturn]] void end_run(EndedBy reason);

}  // namespace stw::rt
