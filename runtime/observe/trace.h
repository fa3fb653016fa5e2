// The two logs beside the stop log: trace events, when tracing is on, and the collector's stalls.
#pragma once

#include <stwlab/records.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "runtime/observe/stop_log.h"

namespace stw::rt {

// Any thread may add to it, from a signal handler too. It is read once the run is over.
template <class Entry, std::size_t kMostEntries>
class AppendLog {
 public:
  void reserve() {
    capacity_ = affordable_bytes(kMostEntries * sizeof(Entry), 32) / sizeof(Entry);
    entries_ = reserve_array<Entry>(capacity_, "records");
  }

  // Null once the log is full.
  Entry* add() {
    const std::size_t index = added_.fetch_add(1, std::memory_order_relaxed);
    return index < capacity_ ? &entries_[index] : nullptr;
  }

  std::span<const Entry> entries() const { return {entries_, std::min(added_.load(), capacity_)}; }
  std::size_t dropped() const { return added_.load() - entries().size(); }

 private:
  Entry* entries_;
  std::size_t capacity_;
  alignas(kCacheLineBytes) std::atomic<std::size_t> added_;
};

struct TraceEntry {
  Time begin;
  Time end;
  TraceKind kind;
  int p;
  Identity goroutine;
};

struct StallEntry {
  Time begin;
  Time end;
  StallKind kind;
  int p;
};

STW_INTERNAL extern AppendLog<TraceEntry, 1'000'000> trace_log;
STW_INTERNAL extern AppendLog<StallEntry, 20'000'000> stall_log;

// Ends the span of the mutator's goroutine, if one is open, and begins the next.
void trace_switch(Mutator& mutator);
// Ends it, and returns the time.
Time trace_departure(Mutator& mutator);
void trace_syscall(const Mutator& mutator, const Task& task, Time entered);
void trace_instant(TraceKind kind, const Mutator& mutator);

inline void end_span(Mutator& mutator) {
  if (settings.trace) [[unlikely]]
    trace_departure(mutator);
}

}  // namespace stw::rt
