// Every stop of the run, indexed by its epoch. Each mutator writes its own slot, so nobody waits
// for a record to be complete; the entries are read once the run is over.
#pragma once

#include <stwlab/records.h>
#include <stwlab/runtime/clock.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "runtime/mutator/mutator.h"
#include "runtime/observe/sample.h"

namespace stw::rt {

inline constexpr std::size_t kMaxLoggedStops = 20'000'000;

struct Identity {
  void copy_from(const Task& task);

  std::uint64_t id;  // 0: none
  TaskName name;
};

struct alignas(kCacheLineBytes) StopSlot {
  void record_arrival(Time at, const Task* task);

  // Time{} until they happen.
  std::atomic<Time> arrived;
  std::atomic<Time> resumed;
  Identity goroutine;
  Activity activity;  // written by the stopper
};

// Where a late thread spent a stretch of the wait, from the end of the stretch before.
struct Evidence {
  StackSnapshot snapshot;
  Duration until;
  Cause cause;
  Code code;
};

// Why a stop was late.
struct Diagnosis {
  int p;  // the stopper's own, if it was the slow one
  Identity goroutine;
  Cause cause;
  int late_threads = 0;                  // that were late through their own code
  std::span<const Evidence> evidence{};  // in order of time
};

struct alignas(kCacheLineBytes) StopEntry {
  StopSlot& slot(int p) { return reinterpret_cast<StopSlot*>(this + 1)[p]; }
  const StopSlot& slot(int p) const { return reinterpret_cast<const StopSlot*>(this + 1)[p]; }

  Time requested;
  Time stopped;  // or given up
  Time restarting;
  Duration asking;  // from `requested`; zero unless the policy's requests are timed
  std::atomic<std::int64_t> signalling_ns;
  StopReason reason;
  bool timed_out;
  bool by_requester;  // of forced stops
  CollectorWork work;
  const Diagnosis* diagnosis;
  std::uint32_t patched_sites;
  std::atomic<std::uint32_t> signals_sent;
  std::atomic<std::uint32_t> refused_foreign_code;
  std::atomic<std::uint32_t> refused_runtime;
};

void reserve_stop_log();

// The stops whose entries the stopper has completed.
std::size_t logged_stops();
StopEntry& logged_stop(std::size_t index);
inline StopEntry& stop_entry(std::uint32_t epoch) { return logged_stop(epoch / 2); }

// Whether every mutator that stood still for the latest stop has noted that it runs again.
bool last_stop_is_recorded();

// Counts the entry as complete, and faults in the next, so that no stop pays for that.
void finish_stop_entry();

// Keeps a copy, with its stacks, for good.
const Diagnosis* keep(const Diagnosis& diagnosis);

}  // namespace stw::rt
