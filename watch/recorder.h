// Writes what Boehm does to the channel. Once started, nothing here allocates or takes a lock,
// since a stopped thread may hold any. Callers keep errno.
#pragma once

#include <stwlab/runtime/clock.h>

#include "watch/channel.h"
#include "watch/libgc.h"

namespace stw::watch {

// Without a channel, as when the command has ended, nothing is recorded.
void note_reach(Reach reach);
void start_recording(const Libgc& libgc);
// Counts the collections that passed us by.
void finish_recording();

// These two are for Boehm's callbacks, and so run under its lock.
void record_collection_event(GC_EventType type);
void record_signal_to(pthread_t thread);

// When the calling thread is waiting for the world to stop: the time at which that stop turns late.
// Otherwise, or once it has been announced as late, kNever.
rt::Time own_stop_turns_late();
void announce_late_stop();

// Lives for as long as Boehm's signal handler keeps the calling thread still.
class Standstill {
 public:
  explicit Standstill(const ucontext_t& interrupted);
  Standstill(const Standstill&) = delete;
  Standstill& operator=(const Standstill&) = delete;
  ~Standstill();

 private:
  const ucontext_t& interrupted_;
  std::uint64_t stop_;  // zero if the signal belongs to no stop that is recorded
  bool ran_late_ = false;
};

}  // namespace stw::watch
