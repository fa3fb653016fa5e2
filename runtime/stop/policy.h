// How a running goroutine learns that it should stop, or that its time slice is over.
// A policy cannot make a stop unsafe (see world.h): it only decides how soon a P looks.
#pragma once

#include <stwlab/runtime/guard.h>

#include <atomic>
#include <span>
#include <string_view>

#include "runtime/scheduler/processor.h"

namespace stw::rt {

using Processors = std::span<Processor* const>;

// Sends the P's goroutine into morestack at its next check. Best effort: a switch can undo it.
inline void mark(const Processor& p) {
  std::atomic_ref(*p.guard.load(std::memory_order_relaxed))
      .store(kStackPreempt, std::memory_order_release);
}

inline void mark(Processors marked) {
  for (const Processor* p : marked) mark(*p);
}

// The stopper calls the first four while other threads are stopped: they may not call malloc.
class Policy {
 public:
  struct Traits {
    std::string_view name;
    std::string_view models;
    std::string_view description;
    std::string_view instrumentation = "entry";
    bool time_slices = true;
    bool stopper_asks = true;        // else a late goroutine that is not marked is `not-asked`
    bool insists_on_slices = false;  // it has an end_slice()
    bool sysmon_works_during_stops = false;
    std::string_view asks_with = {};  // the syscall that asking takes, if any
  };

  constexpr explicit Policy(const Traits& traits) : traits_(traits) {}

  const Traits& traits() const { return traits_; }

  // At the request, with every other P that is running.
  virtual void request(Processors /*running*/) const {}
  // With those that have not yet stopped: after first_retry(), then once each retry period.
  virtual void retry(Processors /*late*/) const {}
  virtual Duration first_retry() const { return settings.retry_period; }
  // At the restart.
  virtual void withdraw() const {}

  // From sysmon, when the mark that ends a time slice has gone unanswered.
  virtual void end_slice(Processor& /*p*/) const {}

 protected:
  ~Policy() = default;

 private:
  Traits traits_;
};

// The base of the policies that mark every running P at once, and again at each retry.
class MarkingPolicy : public Policy {
 public:
  using Policy::Policy;

  void request(Processors running) const override { mark(running); }
  void retry(Processors late) const override { mark(late); }

 protected:
  ~MarkingPolicy() = default;
};

std::span<const Policy* const> all_policies();

}  // namespace stw::rt
