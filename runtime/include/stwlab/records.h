// What a run measured. docs/measuring.md defines each figure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stw {

enum class StopReason : std::uint8_t { kForced, kHeap };

enum class Cause : std::uint8_t {
  kNotAsked,
  kNoSafepoint,
  kForeignCode,
  kRuntime,
  kBlocked,
  kOffCpu,
  kPageFault,
  kUnknown,
};

// What a late thread was in, which decides the mechanisms that could have stopped it there.
enum class Code : std::uint8_t {
  kUnknown,
  kChecked,    // the program's own
  kUnchecked,  // the program's own, in a function that has no checks
  kLibrary,
  kKernel,  // busy in a syscall or a page fault
  kAsleep,
  kRuntime,
};

// How far a policy can follow a goroutine to stop it. Each includes the ones before it.
enum class Reach : std::uint8_t {
  kRuntimeCalls,     // only where it allocates, parks, yields or enters a syscall
  kFunctionEntries,  // of checked code
  kLoops,            // of checked code
  kOwnCode,          // any instruction of the program's own, whether or not it has checks
  kAnywhere,         // inside libraries too
};

// Whether a policy with this instrumentation and reach can run code that has the checks `built`.
// One that can stop any instruction does without its polls.
inline bool can_run(std::string_view instrumentation, Reach reach, std::string_view built) {
  return built == instrumentation || (built == "entry" && reach >= Reach::kOwnCode);
}

// What a P was doing when the stop was requested.
enum class Activity : std::uint8_t {
  kIdle,
  kRequesting,
  kRunning,  // a goroutine of the workload
  kRuntime,  // the scheduler, or a goroutine of the collector
  kSyscall,
  kStopped,  // not yet resumed from the stop before
};

// What the collector does in a stop.
enum class Phase : std::uint8_t { kNone, kCollect, kStartMarking, kFinishMarking };

// Collector work that a goroutine did or waited for outside a stop.
enum class StallKind : std::uint8_t { kAssist, kSweep, kAllocation, kRootScan };

enum class Outcome : std::uint8_t { kOk, kHeldUp, kFailed, kCrashed, kHung };
enum class EndedBy : std::uint8_t { kStops, kFinished, kDuration, kHeapLimit };

struct Frame {
  std::string function;
  std::string file;  // empty without debug information
  int line = 0;
  std::string object;  // the library or module, without its folder
  bool inlined = false;
};

// A stretch of a late stop's wait, from the end of the one before, and where the holdout spent it.
struct Spell {
  std::int64_t until_ns = 0;  // from the request
  Cause cause = Cause::kUnknown;
  Code code = Code::kUnknown;
  std::string function;
  std::string file;
  int line = 0;
  std::string inlined_in;  // the function that `function` is part of, if it was inlined
};

// The name of the holdout where the stopper itself was the slow one.
inline constexpr const char* kStopperName = "the stopper";

struct Holdout {
  std::uint64_t goroutine = 0;
  std::string name;
  // The rest is known only for a late stop. The place is the line with most of the wait; there is
  // none where the cause is off-cpu or unknown.
  std::optional<Cause> cause;
  std::string function;
  std::string file;
  int line = 0;
  std::vector<Frame> stack;   // innermost first
  std::vector<Spell> spells;  // in order of time
};

// Times count from the request.
struct ProcessorRecord {
  Activity activity = Activity::kIdle;
  std::uint64_t goroutine = 0;  // 0: none
  std::string name;
  std::optional<std::int64_t> arrived_ns;  // absent: not waited for, or it never came
  std::optional<std::int64_t> resumed_ns;  // absent: it never stood still
};

// Signals that asked a thread to stop. Those that only sample a late thread are not counted.
struct SignalCounts {
  std::uint32_t sent = 0;
  std::uint32_t refused_foreign_code = 0;
  std::uint32_t refused_runtime = 0;
};

struct CollectorWork {
  Phase phase = Phase::kNone;
  std::uint32_t cycle = 0;  // from 1; the stops of one concurrent collection share it
  std::int64_t mark_ns = 0;
  std::int64_t roots_ns = 0;       // the part of mark_ns that went to the roots
  std::int64_t sweep_ns = 0;       // inside the stop
  std::int64_t lazy_sweep_ns = 0;  // outside any stop, since the cycle before
  std::uint64_t heap_bytes = 0;    // in use at the request
  std::uint64_t live_bytes = 0;    // found by the cycle, once its marking is over
};

struct StopRecord {
  std::int64_t at_ns = 0;  // from the start of measuring; negative during set-up
  StopReason reason = StopReason::kForced;
  bool timed_out = false;
  int running_ps = 0;
  std::int64_t ttsp_ns = 0;
  std::int64_t asking_ns = 0;      // until the policy's first request was made, if that is timed
  std::int64_t signalling_ns = 0;  // spent sending the signals, in that request or later
  std::int64_t stopped_ns = 0;
  std::int64_t restart_ns = 0;
  std::int64_t pause_ns = 0;
  CollectorWork work;
  SignalCounts signals;
  std::uint32_t patched_sites = 0;  // loops that had a check patched in for this stop
  std::optional<Holdout> holdout;
  std::vector<ProcessorRecord> ps;  // indexed by P
};

// A request to stop the world, at a moment drawn uniformly from the program's own time. One that
// falls due while a stop is still waiting shares that stop.
struct Request {
  std::int64_t at_ns = 0;
  std::int64_t ttsp_ns = 0;  // a lower bound if it timed out
  bool timed_out = false;
  std::uint32_t stop = 0;  // the index of the stop that served it
};

struct Stall {
  std::int64_t at_ns = 0;
  std::int64_t duration_ns = 0;
  int p = 0;
  StallKind kind = StallKind::kAssist;
};

enum class TraceKind : std::uint8_t {
  kGoroutine,  // a span: `goroutine` ran on `p`
  kSyscall,    // a span: it was in stw::blocking, entered on `p`
  kMark,       // sysmon tripped its guard for running too long
  kHandOff,    // sysmon took `p` from a syscall
  kSignalSent,
  kSignalRefused,
};

struct TraceEvent {
  std::int64_t at_ns = 0;
  std::int64_t duration_ns = 0;  // 0 for an instant
  TraceKind kind = TraceKind::kGoroutine;
  int p = 0;
  std::uint64_t goroutine = 0;
  std::string name;  // the goroutine's, on spans
};

}  // namespace stw
