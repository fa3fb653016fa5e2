// Deliberate faults, with which the tests show that they can detect a lost object. Only the
// checked builds have them.
#pragma once

namespace stw::gc {

enum class Fault {
  kNone,
  kNoBarrier,
  kNoGoroutines,
  kNoGlobals,
  kNoRootBlocks,
  kKeepBatches,  // Ps keep their batches across a collection
};

#if STWLAB_CHECKED
// Set before the run. Only slow paths read it.
extern Fault injected_fault;

inline bool has_fault(Fault fault) { return injected_fault == fault; }
#else
constexpr bool has_fault(Fault) { return false; }
#endif

}  // namespace stw::gc
