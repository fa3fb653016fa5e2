// Tells a build with checks from the baseline of --cost, so that a load can plant a slowdown.
#pragma once

#include <stwlab/runtime/guard.h>
#include <stwlab/stwlab.h>

[[gnu::noipa]] inline void probe() { asm volatile(""); }

// The runtime resets a tripped guard when it answers a check.
STW_UNCHECKED inline bool has_checks() {
  const std::uintptr_t guard = stw::rt::load_guard();
  stw::rt::store_guard(stw::rt::kStackPreempt);
  probe();
  if (stw::rt::load_guard() != stw::rt::kStackPreempt) return true;
  stw::rt::store_guard(guard);
  return false;
}
