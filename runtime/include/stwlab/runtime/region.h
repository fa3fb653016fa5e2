#pragma once

#include <stwlab/detail/thread.h>
#include <stwlab/runtime/guard.h>

#include <cstdint>

namespace stw::rt {

inline std::uint32_t region_depth() {
  return detail::load_thread_field<std::uint32_t, offsetof(detail::ThreadState, region_depth)>();
}

inline void set_region_depth(std::uint32_t depth) {
  detail::store_thread_field<offsetof(detail::ThreadState, region_depth)>(depth);
}

// While one exists the goroutine keeps its thread and its P: checks and signals are refused.
// Every stop waits for it, so it is short, and it waits for nothing that a stopped goroutine
// could hold. That rules out malloc, stdio and exceptions. Regions nest.
class Region {
 public:
  Region() : outer_(region_depth()) { set_region_depth(outer_ + 1); }
  ~Region() { set_region_depth(outer_); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

 private:
  std::uint32_t outer_;
};

// The library's own check, under every policy. The goroutine may come back on another P.
// It does nothing inside a Region.
inline void safepoint() {
  if (detail::stop_requested() || load_guard() == kStackPreempt) [[unlikely]] {
    detail::reach_safepoint();
  }
}

}  // namespace stw::rt
