// Deliberate faults, with which the tests show that they can detect a lost object.
#pragma once

namespace stw::gc {

enum class Fault {
  kNone,
  kNoBarrier,
  kNoGoroutines,
  kNoGlobals,
  kNoRootBlocks,
  kKeepRuns,  // Ps keep their free objects across a collection
};

// Set before the run. Only slow paths read it.
extern Fault injected_fault;

inline bool has_fault(Fault fault) { return injected_fault == fault; }

}  // namespace stw::gc
